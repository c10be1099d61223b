"""Git's own smart-HTTP backend on loopback, behind a certificate made on the spot."""

import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.builders import write_folder
from tests.services.certificates import server_context
from tests.services.programs import require

GIT_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.test" for who in ("AUTHOR", "COMMITTER")},
}


class Repository:
    """A working copy at `folder`, served at `url`."""

    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        # As the forges do: partial fetches, and any object that is asked for by its id.
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")

    def git(self, *arguments):
        command = [require("git"), *arguments]
        done = subprocess.run(command, cwd=self.folder, env=GIT_ENVIRONMENT, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def commit(self, files=None, under="", tag=None):
        """Write a FileSet, commit the working copy, and return the commit's id."""
        write_folder(self.folder / under, files or {})
        self.git("add", "--all", "--force")
        self.git("commit", "--allow-empty", "--message=Change")
        if tag:
            self.git("tag", "--annotate", "--message=Release", tag)
        return self.git("rev-parse", "HEAD")

    def delete(self):
        shutil.rmtree(self.folder)


class GitServer(ThreadingHTTPServer):
    """`redirects` maps a repository's name to a URL. A name in `stalled` never answers."""

    def __init__(self, folder, tls=True):
        super().__init__(("127.0.0.1", 0), _Backend)
        self.folder = folder
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.certificate = folder / "certificate.pem"
        self.requests, self.redirects, self.stalled = [], {}, set()
        self.sent_bytes = 0
        self.speaks_version_2 = True
        self.released = threading.Event()
        if tls:
            self.socket = server_context(self.certificate).wrap_socket(
                self.socket, server_side=True
            )

    def repository(self, name="acme/tools"):
        return Repository(self.folder / name, f"{self.url}/{name}")

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Backend(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if any(self.path.startswith(f"/{name}/") for name in server.stalled):
            server.released.wait()
        for name, url in server.redirects.items():
            if self.path.startswith(f"/{name}/"):
                return self._reply(301, {"Location": url + self.path.removeprefix(f"/{name}")})
        head, _, content = self._run_git(body).partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self._reply(int(headers.pop("Status", "200")[:3]), headers, content)

    do_POST = do_GET

    def _run_git(self, body):
        path, _, query = self.path.partition("?")
        protocol = self.headers.get("Git-Protocol", "") if self.server.speaks_version_2 else ""
        environment = GIT_ENVIRONMENT | {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": protocol,
            "PATH_INFO": path.replace(".git/", "/"),
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        command = ["git", "http-backend"]
        return subprocess.run(command, input=body, env=environment, capture_output=True).stdout

    def _reply(self, status, headers, content=b""):
        self.server.sent_bytes += len(content)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
