"""A workflow as a shadcn registry item, so that it installs with no tool of ours."""

from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.models import Version
from marketplace.site.catalog.status import status_of
from marketplace.site.pages.exports.markdown import what_it_runs


def item(version: Version, page_url: str) -> dict[str, object]:
    """Only for a version with no `shadcn_obstacle`."""
    installed = version.files.filter(installed=True).order_by("path")
    texts = {p: bytes(data).decode() for p, data in installed.values_list("path", "blob__content")}
    # It names no dependencies: shadcn would install them, which runs their scripts.
    status = status_of(version)
    docs = [*status.warnings, f"{version}: {page_url}", *what_it_runs(version)]
    if notes := version.manifest.get("postInstallNotes"):
        docs += ["## The author's notes", notes]
    return {
        "$schema": "https://ui.shadcn.com/schema/registry-item.json",
        "name": version.package.slug,
        "type": "registry:item",
        "title": escape_controls(status.marked(version.name)),
        "description": escape_controls(version.description),
        "author": version.package.author,
        "docs": escape_controls("\n\n".join(docs)),
        "files": [
            {"path": path, "type": "registry:file", "target": f"~/{path}", "content": text}
            for path, text in texts.items()
        ],
        "meta": {
            "version": version.number,
            "yanked": status.yanked,
            "deprecated": bool(status.deprecation),
        },
    }
