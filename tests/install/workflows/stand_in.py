"""Another registry, which speaks only the public interface and can be made to lie."""

from marketplace.core.base.files import File
from marketplace.core.base.versions import latest
from tests.builders import manifest
from tests.services.stand_in import StandInServer


class StandIn(StandInServer):
    def __init__(self):
        super().__init__()
        self._versions, self._approved = {}, {}

    def publish(self, version, files, handle="acme/demo", analysis=None, **overrides):
        """Takes names inside .sandcastle/. Returns the API's record, for a test to tamper with."""
        files = {f".sandcastle/{name}": _file(content) for name, content in files.items()}
        versions = self._versions.setdefault(handle, [])
        versions.append(version)
        record = {
            "handle": handle,
            "version": version,
            "versions": versions,
            "approvedVersions": self._approved.setdefault(handle, []),
            "manifest": manifest(version=version, **overrides),
            "analysis": analysis or {},
            "files": [
                {"path": p, "sha256": f.sha256, "size": len(f.content), "executable": f.executable}
                for p, f in files.items()
            ],
        }
        api = f"/api/v1/workflows/{handle}"
        self.replies[f"{api}/{version}"] = record
        self.replies[api] = self.replies[f"{api}/{latest(versions)}"]
        self.replies |= {f"/w/{handle}/{version}/raw/{p}": f.content for p, f in files.items()}
        return record

    def approve(self, version, approved=True, handle="acme/demo"):
        self.replies[f"/api/v1/workflows/{handle}/{version}"]["approved"] = approved
        (self._approved[handle].append if approved else self._approved[handle].remove)(version)

    def block(self, version, handle="acme/demo"):
        self._versions[handle].remove(version)
        for path in self.replies:
            if f"/{handle}/{version}/" in f"{path}/":
                self.replies[path] = (410, {}, {"detail": f"{handle}@{version} was blocked."})


def _file(content):
    if isinstance(content, File):
        return content
    return File(content.encode() if isinstance(content, str) else content)
