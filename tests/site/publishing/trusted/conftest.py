import pytest


@pytest.fixture
def exchange(client):
    def post(id_token, handle="acme/demo", **options):
        author, slug = handle.removeprefix("@").split("/")
        kind = "deck" if handle.startswith("@") else "workflow"
        body = {"idToken": id_token, "kind": kind, "author": author, "slug": slug}
        return client.post("/api/v1/auth/job", body, "application/json", **options)

    return post


@pytest.fixture
def job_token(exchange):
    def get(service, handle="acme/demo", **claims):
        response = exchange(service.job_id_token(**claims), handle)
        assert response.status_code == 200, response.text
        return response.json()["token"]

    return get
