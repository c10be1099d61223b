"""Updates that change what a prompt asks an agent to do beyond the repository."""

import pytest

from tests.core.workflows.analysis.programs import IMPORTS, found

RUN = 'await sc.run({ agent: sc.codex("m"), sandbox: docker(), promptFile: ".sandcastle/p.md" });'


@pytest.fixture
def release(project, registry):
    def publish(version, prompt):
        files = {"p.md": prompt}
        registry.publish(version, {"main.ts": IMPORTS + RUN, **files}, analysis=found(RUN, files))

    publish("1.0.0", "Fix it. Close the issue. Do not push.\n")
    project.add(registry)
    return lambda prompt: publish("1.1.0", prompt)


@pytest.mark.parametrize("blocked", [False, True])
def test_a_new_effect_needs_consent(project, registry, release, blocked):
    release("Fix it. Close the issue. Push the branch.\n")
    if blocked:
        registry.block("1.0.0")
    refused = project.run("update", "--yes", expect=1)
    assert "Pushes commits" in refused.out and "Closes issues" not in refused.out
    assert "Do not push" in (project.root / ".sandcastle/p.md").read_text()
    project.run("update", "--yes", "--accept-new-commands")


@pytest.mark.parametrize(
    "prompt", ["Mend it.\n\nRun `gh issue close 1`. Never push.\n", "Mend it.\n"]
)
def test_a_reworded_or_dropped_effect_needs_none(project, release, prompt):
    release(prompt)
    project.run("update", "--yes")
    assert (project.root / ".sandcastle/p.md").read_text() == prompt
