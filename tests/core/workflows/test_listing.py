import pytest

from marketplace.core.base import limits
from marketplace.core.workflows.drafting.listing import draft_listing
from tests.core.workflows.analysis.programs import analysed

GO = "const go = (name, more) => sc.run({ ...base, name, ...more });"


@pytest.mark.parametrize(
    ("code", "name", "description"),
    [
        ('go("triage");', "Shop: Codex agent", "Codex (m) runs one triage agent."),
        (
            'for (;;) { await go("Planner"); await Promise.all(all.map(() => go("pr-author"))); }',
            "Shop: parallel Codex loop with a PR author step",
            "Codex (m) runs 2 agents. Includes a PR author agent. "
            "With agents in parallel, it plans.",
        ),
        (
            'await go("fix"); await go("fix (retry)");',
            "Shop: Codex pipeline with a fix step",
            "Codex (m) runs 2 agents. Has a fix agent.",
        ),
        (
            'await go("implement"); await go("review", { agent: sc.pi("p") });',
            "Shop: Codex pipeline with review",
            "Codex and Pi run 2 agents. Implements and reviews.",
        ),
    ],
)
def test_the_name_and_description_say_what_runs(code, name, description):
    assert draft_listing(analysed(GO + code), "shop")[:2] == (name, description)


def test_a_script_with_no_agent_claims_nothing():
    assert draft_listing(analysed(""), "shop") == ("Shop", "A Sandcastle workflow from Shop.", [])


def test_long_names_stay_within_the_manifests_limits():
    code = "".join(f'await go("{number} {"role " * 40}");' for number in range(20))

    listing = draft_listing(analysed(GO + code), "p" * 300)

    assert len(listing.name) <= limits.NAME_CHARACTERS
    assert len(listing.description) <= limits.DESCRIPTION_CHARACTERS
    assert listing.description.endswith("17 more agents.")


def test_only_a_lone_agent_is_tagged_as_one():
    assert "single-agent" in draft_listing(analysed(GO + 'go("a");'), "shop").tags
    assert "single-agent" not in draft_listing(analysed(GO + 'go("a"); go("b");'), "shop").tags
