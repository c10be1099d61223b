import pytest
from typer.testing import CliRunner

from marketplace.cli.yank import app
from marketplace.site.catalog.models import Version


@pytest.fixture
def yank(live_server, owner, token_for, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = {"SANDMARKET_REGISTRY": live_server.url, "SANDMARKET_TOKEN": token_for(owner)}
    return lambda *arguments: CliRunner().invoke(app, arguments, env=env)


def standing():
    return Version.objects.values_list("yanked", "yank_reason").get()


def test_a_workflow_is_yanked_by_its_handle_and_restored_by_its_page(yank, publish, live_server):
    publish()
    assert yank("acme/demo@1.0.0", "--reason", "Broken").exit_code == 0
    assert standing() == (True, "Broken")
    assert yank(f"{live_server.url}/w/acme/demo/1.0.0", "--undo").exit_code == 0
    assert standing() == (False, "")


def test_a_page_on_another_site_does_not_get_the_token(yank, deck_registry):
    refused = yank(f"{deck_registry.url}/w/acme/demo/1.0.0")
    assert "If SANDMARKET_TOKEN is for" in str(refused.exception)


def test_a_range_is_wrong_usage(yank, publish):
    publish()
    assert yank("acme/demo@^1").exit_code == 2
    assert standing() == (False, "")


def test_a_deck_follows_its_manifest_but_a_token_does_not_stray(yank, publish_deck, tmp_path):
    publish_deck()
    (tmp_path / "deck.toml").write_text('[registries]\n"@acme/*" = "http://127.0.0.1:9"\n')
    assert "If SANDMARKET_TOKEN is for" in str(yank("@acme/tool", "1.0.0").exception)
    assert standing() == (False, "")

    (tmp_path / "deck.toml").unlink()
    assert yank("@Acme/Tool", "1.0.0").exit_code == 0
    assert standing() == (True, "")
