"""A stand-in for GitHub as the indexer sees it: git and the REST API, on one https port."""

import hashlib
import json
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.services.git_server import GitServer

MOST_RESULTS = 1000


class Forge(GitServer):
    """`refusals` holds the (status, headers, message) of the API's next replies."""

    def __init__(self, folder):
        super().__init__(folder)
        self.records, self.former_names = {}, {}  # by id; and ids by name
        self.refusals, self.statuses = [], []
        self.page_size, self.partial_replies = 100, 0
        self.RequestHandlerClass = type("Handler", (_Api, self.RequestHandlerClass), {})

    def register(self, name, **fields):
        number = max(self.records, default=0) + 1
        owner = {"id": 7, "login": name.partition("/")[0]}
        record = {"id": number, "full_name": name, "private": False, "fork": False, "owner": owner}
        self.records[number] = record | {"stargazers_count": 0, "size": number} | fields
        return self.records[number]

    def rename(self, record, name):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / record["full_name"]).rename(self.folder / name)
        self.former_names[record["full_name"]] = record["id"]
        record["full_name"] = name

    def answer(self, path, query, has_token):
        public = [it for it in self.records.values() if has_token or not it["private"]]
        if self.refusals:
            status, headers, message = self.refusals.pop(0)
            return status, headers, {"message": message}
        if path == "/search/code":
            return self._search(public, path, query, has_token)
        for it in public:
            if path.lower() in (f"/repos/{it['full_name'].lower()}", f"/repositories/{it['id']}"):
                # A push changes the record, as `pushed_at` does on GitHub.
                log = self.folder / it["full_name"] / ".git/logs/HEAD"
                return 200, {}, it | {"pushed_at": log.exists() and log.stat().st_size}
        if number := self.former_names.get(path.removeprefix("/repos/")):
            return 301, {"Location": f"{self.url}/api/v3/repositories/{number}"}, {}
        if owned := [it for it in public if path == f"/orgs/{it['owner']['login']}/repos"]:
            return 200, *self._page(owned, path, query)
        return 404, {}, {"message": "Not Found"}

    def _search(self, records, path, query, has_token):
        if not has_token:
            return 401, {}, {"message": "Requires authentication"}
        if sizes := re.search(r"size:(\d+)\.\.(\d+)", query["q"]):
            records = [it for it in records if int(sizes[1]) <= it["size"] <= int(sizes[2])]
        is_partial = self.partial_replies > 0
        self.partial_replies -= is_partial
        headers, page = self._page(records[: 1 if is_partial else MOST_RESULTS], path, query)
        items = [{"path": ".sandcastle/main.ts", "repository": it} for it in page]
        body = {"total_count": len(records), "incomplete_results": is_partial, "items": items}
        return 200, headers, body

    def _page(self, records, path, query):
        number, size = int(query.get("page", 1)), min(int(query["per_page"]), self.page_size)
        following = f"{self.url}/api/v3{path}?{urlencode(query | {'page': number + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if number * size < len(records) else {}
        return headers, records[(number - 1) * size : number * size]


class _Api:
    def do_GET(self):
        url = urlsplit(self.path)
        if not url.path.startswith("/api/v3/"):
            return super().do_GET()
        path, query = url.path.removeprefix("/api/v3"), dict(parse_qsl(url.query))
        status, headers, data = self.server.answer(path, query, "Authorization" in self.headers)
        body = json.dumps(data).encode()
        etag = f'W/"{hashlib.sha256(body).hexdigest()}"'
        if status == 200 and self.headers.get("If-None-Match") == etag:
            status, body = 304, b""
        self.server.statuses.append(status)
        return self._reply(
            status, headers | {"Content-Type": "application/json", "ETag": etag}, body
        )
