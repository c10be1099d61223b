"""Model-labelled cases, taken from Jennifer's specifications and tests."""

from marketplace.core.base.versions import precedence
from marketplace.core.decks import names
from marketplace.core.decks.constraints import constraint_problem, satisfies
from marketplace.core.decks.engines import Engine, admits
from marketplace.core.decks.resolver import Unresolvable
from tests.deck_builders import solve

# The newest jvc refuses these. The guide allows any constraint, and lets a dev build pass it.
ADMITTED_BY_THE_GUIDE = {
    (">=0.25.0 <0.26.0", "0.25.0-dev+4"),
    ("^0.25.0", "0.25.0"),
    ("*", "0.25.0"),
}


def test_constraints(deck_cases):
    for case in deck_cases["constraints"]:
        assert satisfies(case["version"], case["constraint"]) == case["satisfies"], case


def test_invalid_constraints(deck_cases):
    for text in deck_cases["invalid_constraints"]:
        assert constraint_problem(text), text
        assert not any(satisfies(version, text) for version in deck_cases["versions_order"])


def test_names(deck_cases):
    for case in deck_cases["names"]:
        folded = None if names.name_problem(case["name"]) else names.fold(case["name"])
        assert folded == case["folded"], case


def test_order(deck_cases):
    ordered = deck_cases["versions_order"]
    backwards = ordered[::-1]
    assert sorted(backwards, key=precedence) == ordered


def test_engine_ranges(deck_cases):
    for case in deck_cases["engine_ranges"]:
        pair = (case["range"], case["version"])
        assert admits(*pair) == (case["admits"] or pair in ADMITTED_BY_THE_GUIDE), case


def test_resolution(deck_cases):
    for case in deck_cases["resolution"]:
        engine = Engine(**case["engine"]) if "engine" in case else None
        options = {"engine": engine, "conflicts": case.get("conflicts")}
        try:
            outcome = solve(case["roots"], case["registry"], **options)
        except Unresolvable as failure:
            outcome = {"kind": failure.kind, "deck": failure.deck}
        expected = case.get("expect") or case.get("backtracking_solution") or case["error"]
        assert outcome == expected, case["name"]
