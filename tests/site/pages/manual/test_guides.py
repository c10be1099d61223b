"""The commands that the manual shows are real, and its walks can be followed to the end."""

import re
import shlex
import shutil

import pytest
import typer
from django.core.management import get_commands
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from marketplace import resources
from marketplace.cli.main import app
from marketplace.site.catalog.models import Version
from tests.builders import workflow_files, write_folder

DOCUMENTS = [resources.ROOT / "README.md", *sorted(resources.DOCS.glob("*.md"))]
ASKING = ("add", "update", "remove", "init", "publish")


def shown_in(document, *, in_text=False):
    """Each `sandmarket` command in its code blocks, as arguments."""
    tokens = MarkdownIt().parse(document.read_text())
    texts = [token.content for token in tokens if token.type in ("fence", "code_block")]
    if in_text:
        texts += [c.content for t in tokens for c in t.children or () if c.type == "code_inline"]
    lines = re.findall(r"(?m)^sandmarket (.+)$", "\n".join(texts))
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: path.name)
def test_every_verb_and_option_shown_exists(document):
    for words in shown_in(document, in_text=True):
        command, rest = typer.main.get_command(app), list(words)
        while rest and hasattr(command, "get_command") and rest[0].isalpha():
            command = command.get_command(typer.Context(command), rest.pop(0))
            assert command, words
        if words[0] == "manage":
            assert set(rest[:1]) <= set(get_commands()), words
        else:
            options = {name for parameter in command.params for name in parameter.opts}
            own = rest[: rest.index("--")] if "--" in rest else rest  # the rest is a workflow's
            assert {word for word in own if word.startswith("--")} <= options, words


@pytest.fixture
def follow(live_server, owner, token_for, tmp_path, monkeypatch):
    """Run commands of the manual in one folder, against this site in place of its examples'."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    monkeypatch.setenv("SANDMARKET_REGISTRY", live_server.url)
    monkeypatch.setenv("SANDMARKET_TOKEN", token_for(owner))

    def follow(commands):
        assert commands
        for words in commands:
            words = [re.sub(r"https://market\.example(\.com)?", live_server.url, w) for w in words]
            result = CliRunner().invoke(app, words + ["--yes"] * (words[0] in ASKING))
            assert result.exit_code == 0, (words, result.output, result.exception)

    return follow


def test_installing_a_workflow(follow, publish, tmp_path):
    guide = resources.DOCS / "installing.md"
    for version in ("1.2.0", "2.0.0"):
        publish(slug="review-loop", version=version, files={".sandcastle/v.md": version})
    adding = [w for w in shown_in(guide, in_text=True) if w[0] == "add" and len(w) > 1]
    commands = shown_in(guide)
    search, remove = (next(w for w in commands if w[0] == verb) for verb in ("search", "remove"))
    updating = [w for w in commands if w[0] == "update" and "NEW_PAGE_URL" not in w]
    adding = [w for w in adding if "acme/review-loop" in w[1]]

    for command in adding:
        follow([command, remove])
    follow([search, next(w for w in reversed(adding) if "@" in w[1])])
    assert (tmp_path / ".sandcastle/v.md").read_text() == "1.2.0"
    follow(updating)
    assert (tmp_path / ".sandcastle/v.md").read_text() == "2.0.0"
    follow([remove])
    assert not (tmp_path / ".sandcastle/v.md").exists()


def test_publishing_from_ci_and_yanking(follow, publish, tmp_path):
    agents = [{"role": "fixer", "provider": "codex", "model": "gpt-5"}]
    written = write_folder(tmp_path / ".written", workflow_files(agents=agents))
    shutil.move(written / ".sandcastle", tmp_path)
    init, *_, from_ci = shown_in(resources.DOCS / "publishing.md")
    follow([init, from_ci])
    assert Version.objects.get().roles == ["fixer"]

    version = publish(slug="review-loop", version="1.2.0")
    for command, yanked in zip(
        shown_in(resources.DOCS / "maintaining.md"), [True, False], strict=True
    ):
        follow([command])
        version.refresh_from_db()
        assert version.yanked == yanked


def test_adding_a_deck(follow, publish_deck, tmp_path):
    publish_deck("@acme/report")
    follow(shown_in(resources.DOCS / "installing-decks.md")[:1])
    assert (tmp_path / "vendor/acme/report/report.j").exists()
