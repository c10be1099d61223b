"""A drawn topology against the order in the code."""

import re

import pytest

from marketplace.core.workflows.checks.diagram import compare_diagram
from tests.core.workflows.analysis.programs import found

CHAIN = "await go('implement'); await go('review');"
LOOP = f"while (process.argv.pop()) {{ {CHAIN} }}"
FORK = "await go('plan'); if (process.argv[2]) await go('fix'); else await go('answer');"


def compared(code, drawing):
    """`a>b` is an arrow and `a~b` a loop. No agent does a step with a capital letter."""
    nodes = [
        {"id": name, "label": name, "role": name if name.islower() else None}
        for name in dict.fromkeys(re.findall(r"\w+", drawing))
    ]
    edges = [
        {"from": source, "to": target, "loop": arrow == "~"}
        for source, arrow, target in re.findall(r"(\w+)([>~])(?=(\w+))", drawing)
    ]
    analysis = found("const go = (name) => sc.run({ ...base, name });" + code)
    return compare_diagram({"topology": {"nodes": nodes, "edges": edges}}, analysis)


@pytest.mark.parametrize(
    ("code", "drawing", "verdict"),
    [
        (CHAIN, "implement>review", "agrees"),
        (CHAIN, "implementer>Tests>reviewer>Merge", "agrees"),
        (CHAIN, "implement>critic", "agrees"),
        (LOOP, "implement>review~implement", "agrees"),
        (FORK, "plan>fix plan>answer", "agrees"),
        (CHAIN, "review>Approve>implement", "disagrees"),
        (LOOP, "review>implement~review", "disagrees"),
        (CHAIN, "implement>review~implement", "disagrees"),
        (CHAIN, "review~implement", "disagrees"),
        (CHAIN, "implement review", "disagrees"),
        (FORK, "plan>fix>answer", "disagrees"),
        ("await Promise.all([go('fix'), go('review')]);", "fix>review", "disagrees"),
        ("await Promise.all([go('fix'), go('fix')]);", "fix", "disagrees"),
        (CHAIN, "implement>Merge", "unchecked"),
        (CHAIN, "one>two", "unchecked"),
        ("", "Merge", "unchecked"),
        (CHAIN, "", "inferred"),
    ],
)
def test_the_verdict(code, drawing, verdict):
    check = compared(code, drawing)

    assert (check.verdict, bool(check.differences)) == (verdict, verdict == "disagrees")


def test_a_difference_names_both_steps():
    assert compared(CHAIN, "review>Approve>implement").differences == (
        'The diagram has "review" before "implement", but the code runs "implement" first.',
    )


@pytest.mark.parametrize("code", [CHAIN, LOOP, FORK, CHAIN + CHAIN, FORK + LOOP])
def test_a_drafted_diagram_agrees(code):
    analysis = found("const go = (name) => sc.run({ ...base, name });" + code)

    assert compare_diagram(analysis, analysis).verdict == "agrees"
