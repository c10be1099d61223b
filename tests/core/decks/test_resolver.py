import itertools
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from marketplace.core.decks.constraints import satisfies
from marketplace.core.decks.engines import Engine
from marketplace.core.decks.resolver import Unresolvable, resolve
from tests.deck_builders import provider_of, solve

NAMES = [f"@t/{letter}" for letter in "abcde"]
CONSTRAINTS = ["*", "*", "^1", "^2", "^3", ">=2.0.0", "<3.0.0"]


def needs(**constraints):
    return {"requires": {f"@t/{name}": text for name, text in constraints.items()}}


def failure(roots, registry, **options):
    with pytest.raises(Unresolvable) as raised:
        solve(roots, registry, **options)
    return raised.value


def random_problem(seed):
    chance = random.Random(seed)

    def table(*sizes):
        return {n: chance.choice(CONSTRAINTS) for n in chance.sample(NAMES, chance.choice(sizes))}

    def record():
        yanked = chance.random() < 0.05
        return {"requires": table(0, 1, 1, 2), "conflicts": table(0, 0, 0, 1), "yanked": yanked}

    registry = {
        n: {f"{v}.0.0": record() for v in range(1, chance.choice((3, 4, 4)))} for n in NAMES
    }
    return {"requires": table(1, 2, 3), "conflicts": table(0, 0, 1)}, registry


def holds(root, registry, chosen):
    records = [root, *(registry[name][version] for name, version in chosen.items())]
    return all(
        not record.get("yanked")
        and all(satisfies(chosen.get(n, ""), c) for n, c in record["requires"].items())
        and not any(satisfies(chosen.get(n, ""), c) for n, c in record["conflicts"].items())
        for record in records
    )


def is_solvable(root, registry):
    choices = itertools.product(*([None, *registry[name]] for name in NAMES))
    pairs = (zip(NAMES, choice, strict=True) for choice in choices)
    return any(holds(root, registry, {n: v for n, v in pair if v}) for pair in pairs)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
@example(2846)  # a search that jumps back past choices misses its solution
def test_agrees_with_brute_force(seed):
    root, registry = random_problem(seed)
    try:
        chosen = solve(root["requires"], registry, conflicts=root["conflicts"])
    except Unresolvable as refusal:
        assert refusal.kind != "too-complex"
        assert not is_solvable(root, registry)
        return
    assert holds(root, registry, chosen)
    needed = {n for name, version in chosen.items() for n in registry[name][version]["requires"]}
    assert set(chosen) == needed | set(root["requires"])
    assert (
        solve(root["requires"], registry, conflicts=root["conflicts"], preferred=chosen) == chosen
    )


def test_steers_around_a_dependencys_conflict():
    registry = {
        "@t/a": {"1.0.0": {}, "2.0.0": {}},
        "@t/b": {"1.0.0": {"conflicts": {"@t/a": ">=2.0.0", "@t/unused": "*"}}},
    }
    assert solve({"@t/a": "*", "@t/b": "*"}, registry) == {"@t/a": "1.0.0", "@t/b": "1.0.0"}


def test_keeps_locked_versions_even_if_yanked_and_moves_only_what_it_must():
    registry = {
        "@t/a": {"1.0.0": {"yanked": True}, "1.1.0": {}},
        "@t/b": {"1.0.0": {}, "1.1.0": {}},
        "@t/c": {"1.0.0": needs(b="^1.1")},
    }
    locked = {"@t/a": "1.0.0", "@t/b": "1.0.0"}
    chosen = solve(dict.fromkeys(registry, "*"), registry, preferred=locked)
    assert chosen == {"@t/a": "1.0.0", "@t/b": "1.1.0", "@t/c": "1.0.0"}


def test_explains_who_needs_what_and_skips_clashes_that_can_be_mended():
    registry = {
        "@t/a": {"1.0.0": {}, "2.0.0": {}},
        "@t/b": {"1.0.0": needs(a="^1", c="*")},
        "@t/c": {"1.0.0": needs(y="^2"), "1.1.0": needs(y="^2")},
        "@t/y": {"1.0.0": {}, "2.0.0": {}},
    }
    assert str(failure({"@t/a": "*", "@t/b": "*", "@t/y": "^1"}, registry)).splitlines() == [
        "No version of @t/y can be chosen:",
        "  your project needs @t/b 1.0.0, which needs @t/c 1.1.0, which needs @t/y ^2",
        "  your project needs @t/y ^1",
        "Its versions are 2.0.0, 1.0.0.",
        "No other choice of versions avoids this.",
    ]


@pytest.mark.parametrize(
    ("versions", "hint"),
    [
        ({"1.0.0": {"yanked": True}}, "but it is yanked"),
        ({"1.0.0-rc.1": {}}, '"=1.0.0-rc.1"'),
        ({"1.0.0": {"engines": {"jennifer": ">=0.27.0"}}}, "needs jennifer >=0.27.0"),
        ({"1.0.0": {"requires": {"http": "*"}}}, "[engines]"),
        ({"1.0.0": needs(gone="*")}, "There is no deck @t/gone"),
    ],
)
def test_says_what_nearly_fitted(versions, hint):
    engine = Engine("jennifer", "0.26.0")
    assert hint in str(failure({"@t/a": "*"}, {"@t/a": versions}, engine=engine))


def layered(size):
    """Each deck has five versions, and needs up to three others."""
    return {
        f"@t/d{n}": {
            f"1.{minor}.0": needs(
                **{f"d{m}": "^1" for m in range(2 * n + 1, 2 * n + 4) if m < size}
            )
            for minor in range(5)
        }
        for n in range(size)
    }


@pytest.mark.parametrize("size", [50, 500])
def test_work_grows_with_the_graph_even_if_it_backtracks(size):
    registry = layered(size)
    registry[f"@t/d{size - 1}"]["1.4.0"] = needs(d1="<1.2.0")
    assert len(solve({"@t/d0": "*"}, registry, max_steps=100 * size)) == size


def test_a_deep_fault_in_a_large_graph_is_named_without_trying_every_version():
    registry = layered(500)
    del registry["@t/d499"]
    refusal = failure({"@t/d0": "*"}, registry, max_steps=50_000)
    assert (refusal.kind, refusal.deck) == ("missing", "@t/d499")


def test_asks_for_a_level_at_a_time_and_for_no_deck_twice():
    asked, provide = [], provider_of(layered(50))
    resolve({"@t/d0": "*"}, lambda wanted: asked.append(wanted) or provide(wanted))
    assert [len(level) for level in asked] == [1, 3, 6, 12, 24, 4]


def test_a_hostile_graph_ends_at_the_limit():
    pigeons = [f"@t/p{n}" for n in range(13)]
    registry = {
        name: {
            f"{hole}.0.0": {"conflicts": {other: f"^{hole}" for other in pigeons if other != name}}
            for hole in range(1, 13)
        }
        for name in pigeons
    }
    refusal = failure(dict.fromkeys(pigeons, "*"), registry, max_steps=50_000)
    assert refusal.kind == "too-complex"
    assert "50,000 steps" in str(refusal)


def test_an_endless_registry_ends_at_the_limit():
    def endless(wanted):
        number = int(wanted[0].removeprefix("@t/d"))
        return provider_of({wanted[0]: {"1.0.0": needs(**{f"d{number + 1}": "*"})}})(wanted)

    with pytest.raises(Unresolvable, match="limit of 5,000 decks"):
        resolve({"@t/d0": "*"}, endless)
