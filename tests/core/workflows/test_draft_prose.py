import pytest

from marketplace.core.workflows.drafting.defaults import describe
from tests.core.workflows.analysis.programs import analysed


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('go("a");', "Runs one agent, with Codex."),
        (
            'for (;;) { await go("Planner"); await Promise.all(all.map(() => go("pr-author"))); }',
            "Runs planner and PR author agents in a loop, with Codex. The PR author step fans out.",
        ),
    ],
)
def test_the_description_says_what_runs(code, expected):
    assert describe(analysed("const go = (name) => sc.run({ ...base, name });" + code)) == expected
