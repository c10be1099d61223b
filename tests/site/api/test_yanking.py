from marketplace.site.api.router import api
from marketplace.site.catalog.models import Version


def test_a_second_yank_keeps_the_reason_unless_it_gives_another(
    publish_deck, client, owner, token_for
):
    headers = {"Authorization": f"Bearer {token_for(owner)}"}

    def reason_after(path, **body):
        body |= {"handle": "@acme/tool", "name": "@acme/tool", "version": "1.0.0"}
        assert client.post(path, body, "application/json", headers=headers).status_code == 200
        return Version.objects.get().yank_reason

    publish_deck()
    assert reason_after("/api/v1/yank", reason="Leaks") == "Leaks"
    assert reason_after("/api/v1/yank") == reason_after("/jennifer/v1/yank") == "Leaks"
    assert reason_after("/api/v1/yank", reason="Hangs") == "Hangs"
    assert reason_after("/api/v1/unyank") == ""


def test_a_release_and_the_body_of_an_unyank_are_described_apart():
    schemas = api.get_openapi_schema(path_prefix="/api/v1/")["components"]["schemas"]
    assert "url" in schemas["Published"]["properties"]
    assert schemas["NamedVersion"]["required"] == ["handle", "version"]
