import pytest

FILLER = "Some other words. " * 30


@pytest.mark.parametrize(
    ("held", "text", "source", "marked"),
    [
        ({"description": "Fixes failing tests"}, "fix my test", "description", ["Fixes", "tests"]),
        ({"readme": f"{FILLER}Im Café — Straße. {FILLER}"}, "cafe", "readme", ["Café"]),
        ({"readme": "自动代码审查"}, "代码审", "readme", ["代码", "审"]),
        ({"readme": "Not C, but C++."}, "c++", "readme", ["C++"]),
        (
            {"readme": "A trusty Rust dependency"},
            "rust dependencies",
            "readme",
            ["Rust", "dependency"],
        ),
        ({"readme": "Writes documentation"}, "docum", "readme", ["documentation"]),
        ({"prompt": f"\ufeff{FILLER}\r\nUse TDD.\r\n"}, "tdd", ".sandcastle/task.md", ["TDD"]),
        ({"prompt": "Use TDD."}, "nothing tdd", ".sandcastle/task.md", ["TDD"]),
        ({"disclosures": {"sandboxHooks": ["make fixtures"]}}, "fixture", "command", ["fixtures"]),
        (
            {"files": {".sandcastle/board.ts": "// Reads the kanban board\n"}},
            "kanban",
            ".sandcastle/board.ts",
            ["kanban"],
        ),
        ({"traits": {"taskSources": ["jira"]}}, "jira", "traits", ["Jira"]),
    ],
)
def test_a_result_has_the_passage_that_matched(add, client, held, text, source, marked):
    add("bystander")
    add("wanted", **held)

    answer = client.get("/api/v1/search", {"q": text}).json()

    passage = answer["results"][0]["passage"]
    assert passage["source"] == source
    assert [passage["text"][start:end] for start, end in passage["marks"]] == marked
    assert len(passage["text"]) < 200


def test_a_name_needs_no_passage(add, client):
    add("wanted", readme="Wanted")

    assert client.get("/api/v1/search?q=wanted").json()["results"][0]["passage"] is None


@pytest.mark.both_databases
def test_the_passage_is_where_most_words_stand_beside_the_rarest(add, client):
    add("bystander", readme="Lint and format")
    add("wanted", readme=f"Lint and format. {FILLER} Zig. {FILLER} Format zig. {FILLER}")

    answer = client.get("/api/v1/search", {"q": "lint format zig"}).json()

    passage = answer["results"][0]["passage"]
    assert [passage["text"][start:end] for start, end in passage["marks"]] == ["Format", "zig"]
