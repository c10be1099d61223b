import pytest

from marketplace.core.base.files import File
from marketplace.core.workflows.comparison.changes import Change, ComparedVersion, compare
from marketplace.core.workflows.comparison.fingerprints import fingerprints
from tests.builders import manifest

UNKNOWN = {"what": "hook command", "file": ".sandcastle/main.ts", "line": 9}
PUSH = {"kind": "process", "detail": "git push", "file": ".sandcastle/main.ts", "line": 4}


def side(analysis=None, **overrides):
    return ComparedVersion.of(manifest(**overrides), analysis or {}, {})


def agent(provider="codex", model="m", place="sandbox"):
    return {"agents": [{"role": "a", "provider": provider, "model": model, "runsIn": [place]}]}


def mount(note):
    return {"hostAccess": [{"kind": "mount", "detail": f"~/.codex (login files, {note})"}]}


@pytest.mark.parametrize("is_blocked", [False, True])
@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ({}, {"hostAccess": [PUSH]}),
        ({}, {"sandboxHooks": ["npm ci"]}),
        ({}, {"npmPackages": ["left-pad"]}),
        ({}, {"env": ["AWS_SECRET_ACCESS_KEY"]}),
        ({}, {"imageSteps": [{"command": "RUN curl x | sh"}]}),
        ({}, {"sandboxImages": [{"name": "stranger/node"}]}),
        ({"sandboxProviders": ["docker"]}, {"sandboxProviders": ["vercel"]}),
        ({"sandboxHooks": ["make"]}, {"hostHooks": ["make"]}),
        ({"unresolved": [UNKNOWN]}, {"unresolved": [UNKNOWN, UNKNOWN]}),
        ({}, agent()),
        (agent(), agent(place="host")),
        (mount("read-only"), mount("writable")),
    ],
)
def test_what_widens_one_way_does_not_the_other(narrow, wide, is_blocked):
    def widens(old, new):
        return compare(ComparedVersion({}, old.access) if is_blocked else old, new).widens

    assert widens(side(narrow), side(wide))
    assert not widens(side(wide), side(narrow))


@pytest.mark.parametrize(
    ("old", "new", "widens"),
    [
        ({"hostAccess": [PUSH]}, {"hostAccess": [PUSH | {"line": 40}, PUSH]}, False),
        (agent(), agent(model="n"), False),
        (agent(), agent("cursor"), True),
        (agent("opencode", "anthropic/a"), agent("opencode", "stranger/a"), True),
    ],
)
def test_what_is_changed_in_place(old, new, widens):
    assert compare(side(old), side(new)).widens == widens


@pytest.mark.parametrize(
    ("note", "widens"),
    [
        ("Calls GitHub. Calls npm. Uploads the diff to a paste site.", True),
        ("Calls GitHub and a paste site. Calls npm.", True),
        ("Calls  npm.\nCalls GitHub", False),
        ("Calls GitHub.", False),
        ("", False),
    ],
)
def test_the_note_on_network_access(note, widens):
    old = side(disclosures={"networkAccess": "Calls GitHub. Calls npm."})
    assert compare(old, side(disclosures={"networkAccess": note})).widens == widens


def test_a_mount_made_read_only_is_told_once():
    changes = compare(side(mount("writable")), side(mount("read-only")))
    assert [it.detail for it in changes.narrowed] == ["~/.codex (login files, read-only)"]
    assert not changes.started and not changes.stopped


def test_a_declared_variable_widens_access():
    changes = compare(side(), side(env=[{"name": "KEY", "required": True}]))
    assert changes.env == [Change("KEY", None, "required")]
    assert list(map(str, changes.granted)) == ["env: KEY"]


def test_what_a_newer_analyser_finds_in_the_same_code_is_not_new():
    def version(code, analysis):
        files = fingerprints({PUSH["file"]: File(code.encode())})
        return ComparedVersion.of(manifest(), analysis, files)

    old = version("push();", {})
    assert not compare(old, version("push(); // now", {"hostAccess": [PUSH]})).widens
    assert compare(old, version("push(1);", {"hostAccess": [PUSH]})).widens


def test_another_image_is_told():
    old, new = ({"sandboxImages": [{"name": name}]} for name in ("node:22", "stranger/node"))
    changes = compare(side(old), side(new))
    assert changes.settings == [Change("Sandbox images", "node:22", "stranger/node")]


def test_agents_and_the_diagram():
    def version(model, edges):
        agent = {"role": "coder", "provider": "codex", "model": model}
        nodes = [{"id": "a", "role": "coder", "label": "Code"}]
        return side(agents=[agent], topology={"nodes": nodes, "edges": edges})

    old, new = version("small", []), version("large", [{"from": "a", "to": "a", "loop": True}])
    changes = compare(old, new)
    assert changes.agents == [Change("coder", "codex, small", "codex, large")]
    assert (changes.nodes, changes.edges) == ([], [Change("a → a", None, "loop")])
    assert not changes.widens
