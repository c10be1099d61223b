from marketplace.install.decks.scopes import registry_for


def test_a_scope_resolves_at_the_first_registry_that_is_named():
    mapping = {"@acme/*": "https://scope.example", "*": "https://rest.example"}
    environment = {"SANDMARKET_REGISTRY": "https://s.example", "JVC_REGISTRY": "https://j.example"}
    option = "https://OPTION.example/"
    assert registry_for("@acme/a", mapping, option, environment) == "https://scope.example"
    assert registry_for("@acmes/a", mapping, option, environment) == "https://rest.example"
    assert registry_for("@acme/a", {}, option, environment) == "https://option.example"
    assert registry_for("@acme/a", {}, None, environment) == "https://s.example"
    del environment["SANDMARKET_REGISTRY"]
    assert registry_for("@acme/a", {}, None, environment) == "https://j.example"
    assert registry_for("@acme/a", {}, None, {}) == "https://registry.jennifer-lang.dev"
