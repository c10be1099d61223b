from marketplace.install.decks.scopes import registry_for


def test_a_scope_resolves_at_the_first_registry_that_is_named(monkeypatch):
    mapping = {"@acme/*": "https://scope.example", "*": "https://rest.example"}
    monkeypatch.setenv("SANDMARKET_REGISTRY", "https://s.example")
    monkeypatch.setenv("JVC_REGISTRY", "https://j.example")
    option = "https://OPTION.example/"
    assert registry_for("@acme/a", mapping, option) == "https://scope.example"
    assert registry_for("@acmes/a", mapping, option) == "https://rest.example"
    assert registry_for("@acme/a", {}, option) == "https://option.example"
    assert registry_for("@acme/a", {}, None) == "https://s.example"
    monkeypatch.delenv("SANDMARKET_REGISTRY")
    assert registry_for("@acme/a", {}, None) == "https://j.example"
    monkeypatch.delenv("JVC_REGISTRY")
    assert registry_for("@acme/a", {}, None) == "https://registry.jennifer-lang.dev"
