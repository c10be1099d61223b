HOOKS = {"sandboxHooks": ["cargo fetch"], "hostHooks": ["git push"]}


def test_traits_and_effects_link_to_their_lines(publish, visit, client):
    publish(disclosures=HOOKS)
    page = visit("/w/acme/demo")

    for selector, name, command in [
        ("#Traits a", "Rust", "cargo fetch"),
        ("#Runs [data-kind=pushes] a", "By its code", "git push"),
    ]:
        link = page.select_one(selector)
        path, line = link["href"].split("#L")
        source = client.get(path.replace("/files/", "/raw/")).content.decode()
        assert link.get_text() == name
        assert command in source.splitlines()[int(line) - 1]

    markdown = client.get("/w/acme/demo.md").content.decode()
    assert (
        "Beyond the repository:\n\n- Pushes commits: by its code (.sandcastle/main.ts:" in markdown
    )
    assert f"- Stack: [Rust](<http://testserver{page.select_one('#Traits a')['href']}>)" in markdown
