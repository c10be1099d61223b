"""GitHub Actions and GitLab CI on loopback: their keys, ID tokens and public repositories.

`job_id_token(**claims)` is for a job of `acme/tools` on a tag. None leaves a claim out.
"""

import secrets
from urllib.parse import parse_qs, urlsplit

from tests.services.issuer import DISCOVERY, Issuer

COMMIT = "c0ffee" + "0" * 34
TAG = "refs/tags/v1.0.0"


class _Service(Issuer):
    def __init__(self, audience):
        super().__init__()
        self.audience = audience
        # A path of its own, since the site keeps an issuer's keys and ports come round again.
        path = f"/{secrets.token_hex(4)}"
        self.issuer = self.configuration["issuer"] = self.url + path
        self.discovery = path + DISCOVERY
        self.replies[self.discovery] = self.configuration

    def job_id_token(self, signing=(), **claims):
        usual = {"iss": self.issuer, "aud": self.audience, "sha": COMMIT} | self.claims()
        return self.sign(usual | claims, **dict(signing))


class GitHubActions(_Service):
    key, workflow = "github-actions", "publish.yml"

    def __init__(self, audience):
        super().__init__(audience)
        self.replies["/api/v3/repos/acme/tools"] = {"id": 11, "owner": {"id": 22}}
        self.replies["/id-token"] = self._for_runner
        self.environment = {
            "GITHUB_ACTIONS": "true",
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/id-token?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "runner-secret",
        }

    def claims(self):
        return {
            "sub": f"repo:acme@22/tools@11:ref:{TAG}",
            "repository": "acme/tools",
            "repository_id": "11",
            "repository_owner_id": "22",
            "workflow_ref": f"acme/tools/.github/workflows/publish.yml@{TAG}",
            "event_name": "push",
            "ref": TAG,
            "run_id": "777",
            "run_attempt": "2",
        }

    def _for_runner(self):
        request = self.received[-1]
        if request.headers["Authorization"] != "Bearer runner-secret":
            return 401, {}, {}
        [audience] = parse_qs(urlsplit(request.path).query)["audience"]
        return {"value": self.job_id_token(aud=audience)}


class GitLabCI(_Service):
    key, workflow = "gitlab-ci", ""

    def __init__(self, audience):
        super().__init__(audience)
        project = f"{urlsplit(self.issuer).path}/api/v4/projects/acme/tools"
        self.replies[project] = {"id": 11, "namespace": {"id": 22}}

    def claims(self):
        return {
            "project_path": "acme/tools",
            "project_id": "11",
            "namespace_id": "22",
            "pipeline_id": "888",
            "pipeline_source": "push",
            "ref": "v1.0.0",
            "ref_path": TAG,
            "ci_config_ref_uri": f"{urlsplit(self.url).netloc}/acme/tools//.gitlab-ci.yml@{TAG}",
        }
