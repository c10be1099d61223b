import pytest

from marketplace.workflows.changes import Change, compare
from tests.builders import manifest

UNKNOWN = {"what": "hook command", "file": ".sandcastle/main.ts", "line": 9}
PUSH = {"kind": "process", "detail": "git push", "file": ".sandcastle/main.ts", "line": 4}


@pytest.mark.parametrize(
    ("old", "new", "runs_something_new"),
    [
        ({}, {"hostAccess": [PUSH]}, True),
        ({}, {"sandboxHooks": ["npm ci"]}, True),
        ({}, {"npmPackages": ["left-pad"]}, True),
        ({"sandboxHooks": ["make"]}, {"hostHooks": ["make"]}, True),
        ({"unresolved": [UNKNOWN]}, {"unresolved": [UNKNOWN, UNKNOWN]}, True),
        ({"hostHooks": ["make"]}, {"sandboxHooks": ["make"]}, False),
        ({"hostAccess": [PUSH]}, {"hostAccess": [PUSH | {"line": 40}, PUSH]}, False),
        ({"hostAccess": [PUSH]}, {}, False),
    ],
)
def test_what_counts_as_running_something_new(old, new, runs_something_new):
    changes = compare(manifest(), old, manifest(), new)
    assert changes.runs_something_new == changes.widens_access == runs_something_new


def test_a_new_variable_widens_access_and_runs_nothing():
    changes = compare(manifest(), {}, manifest(env=[{"name": "KEY", "required": True}]), {})
    assert changes.env == [Change("KEY", None, "required")]
    assert changes.widens_access and not changes.runs_something_new


def test_another_image_is_told():
    old, new = ({"sandboxImages": [{"name": name}]} for name in ("node:22", "stranger/node"))
    changes = compare(manifest(), old, manifest(), new)
    assert changes.settings == [Change("Sandbox images", "node:22", "stranger/node")]


def test_agents_and_the_diagram():
    def version(model, edges):
        agent = {"role": "coder", "provider": "codex", "model": model}
        nodes = [{"id": "a", "role": "coder", "label": "Code"}]
        return manifest(agents=[agent], topology={"nodes": nodes, "edges": edges})

    old, new = version("small", []), version("large", [{"from": "a", "to": "a", "loop": True}])
    changes = compare(old, {}, new, {})
    assert changes.agents == [Change("coder", "codex, small", "codex, large")]
    assert (changes.nodes, changes.edges) == ([], [Change("a → a", None, "loop")])
    assert changes and not changes.widens_access
    assert not compare(old, {}, old, {})
