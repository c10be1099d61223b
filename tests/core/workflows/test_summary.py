import pytest

from marketplace.core.workflows.summary import summarise

AT = {"file": ".sandcastle/main.ts", "line": 3}


def agent(role, model="m", **rest):
    return {"role": role, "provider": "codex", "model": model, **rest}


@pytest.mark.parametrize(
    ("access", "place"), [([], "sandbox"), ([{"kind": "no-sandbox", "detail": "", **AT}], "host")]
)
def test_an_analysis_from_before_places_were_recorded_errs_towards_the_host(access, place):
    command = {"command": "make", **AT}
    summary = summarise(
        {},
        {
            "agents": [agent("fixer", **AT)],
            "hooks": [{"side": "sandbox", **command}],
            "shellBlocks": [command],
            "sandboxCommands": [command],
            "hostAccess": access,
            "env": ["TOKEN"],
        },
    )
    assert [it.place for it in summary.actions if it.detail == "make"] == [place] * 3
    assert summary.agents[0].runs_in == (place,)
    assert [(it.name, it.need) for it in summary.variables] == [("TOKEN", "undeclared")]


def test_a_command_that_runs_in_both_places_is_listed_in_both():
    block = {"command": "ls", "runsIn": ["sandbox", "host"], **AT}
    assert [it.place for it in summarise({}, {"shellBlocks": [block]}).actions] == [
        "host",
        "sandbox",
    ]


@pytest.mark.parametrize(
    ("declared", "found", "expected"),
    [
        ([agent("Code Reviewer")], [agent("code-reviewer")], [("Code Reviewer", "m", True, 3)]),
        ([agent("planner")], [agent("plan", None)], [("planner", "m", True, 3)]),
        ([agent("worker")], [agent("prompt")], [("worker", "m", True, 3)]),
        (
            [agent("a")],
            [agent("a"), agent("a", "big")],
            [("a", "m", True, 3), ("a", "big", False, 3)],
        ),
        (
            [agent("reviewer")],
            [agent("merge"), agent("review-1")],
            [("merge", "m", False, 3), ("reviewer", "m", True, 3)],
        ),
        ([agent("a")], [agent("b", "big")], [("b", "big", False, 3), ("a", "m", True, 0)]),
    ],
)
def test_declared_agents_are_paired_with_their_calls(declared, found, expected):
    agents = summarise({"agents": declared}, {"agents": [it | AT for it in found]}).agents
    assert [(it.role, it.model, it.declared, it.line) for it in agents] == expected
