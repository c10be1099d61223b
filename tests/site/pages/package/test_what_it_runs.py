from itertools import pairwise

import pytest

VERSION = "/w/acme/demo/1.0.0"
MAIN = """\
import { execSync } from "node:child_process";
import { run, codex } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
const hooks = { sandbox: { onSandboxReady: [{ command: "npm ci" }] } };
await run({ name: "fixer", agent: codex("gpt-5"), sandbox: docker(), hooks,
  promptFile: ".sandcastle/fix.md" });
execSync("git push");
"""


@pytest.fixture
def publish_code(publish):
    def publish_code(main=MAIN):
        return publish(
            files={".sandcastle/main.ts": main, ".sandcastle/fix.md": "Fix:\n!`git\ndiff`\nGo."},
            agents=[{"role": "fixer", "provider": "codex", "model": "gpt-5"}],
            disclosures={"sandboxHooks": ["npm ci"], "usesShellExpansion": True},
        )

    return publish_code


def lines(page):
    return [
        (
            action.find_previous("h3").text,
            action.code.text,
            action.select_one(".evidence").text,
            action.a["href"].removeprefix(f"{VERSION}/files/.sandcastle/"),
        )
        for action in page.select("#Runs .action:has(code)")
    ]


def links(page, inside):
    return [a["href"].removeprefix(f"{VERSION}/files/") for a in page.select(f"{inside} a")]


def test_declared_and_found_stand_together_with_their_source(publish_code, visit):
    publish_code()
    assert lines(visit("/w/acme/demo")) == [
        ("On your machine", "git push", "found", "main.ts#L7"),
        ("In the sandbox", "npm ci", "declared and found", "main.ts#L4"),
        ("In the sandbox", "git\ndiff", "declared and found", "fix.md#L2"),
    ]


def test_without_a_sandbox_everything_is_on_your_machine(publish_code, visit):
    publish_code(
        MAIN.replace("sandboxes/docker", "sandboxes/no-sandbox").replace("docker", "noSandbox")
    )
    assert {line[0] for line in lines(visit("/w/acme/demo"))} == {"On your machine"}


def test_many_actions_of_one_kind_do_not_fold_another_away(publish_code, visit):
    publish_code(MAIN + "".join(f'execSync("echo {n}");\n' for n in range(9)) + "eval(code);\n")
    shown = visit("/w/acme/demo").select("#Runs > ul > .action")
    assert {"process", "dynamic-code"} <= {action["data-kind"] for action in shown}


def test_the_viewer_marks_the_lines_that_run(publish_code, visit):
    publish_code()
    for name, marked in {"main.ts": ["L4", "L7"], "fix.md": ["L2", "L3"]}.items():
        page = visit(f"{VERSION}/files/.sandcastle/{name}")
        assert [line["id"] for line in page.select(".marked")] == marked


def test_a_node_leads_to_its_call_and_the_agent_to_its_prompt_too(publish_code, visit):
    publish_code()
    page = visit("/w/acme/demo")
    install_agent_push = [f".sandcastle/main.ts#L{line}" for line in (4, 5, 7)]
    assert links(page, ".diagram-scroll") == install_agent_push
    assert links(page, "#Agents") == [".sandcastle/main.ts#L5", ".sandcastle/fix.md"]


def test_a_hand_made_agent_leads_to_its_call_too(publish, visit):
    main = """import { run } from "@ai-hero/sandcastle";
    import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
    const agent = { buildPrintCommand: () => ({ command: "aid --model big" }) };
    await run({ name: "Code writer", agent, sandbox: docker(),
      promptFile: ".sandcastle/write.md" });"""
    publish(
        files={".sandcastle/main.ts": main, ".sandcastle/write.md": "Write."},
        topology={"nodes": [{"id": "code-writer", "role": None, "label": "Write"}], "edges": []},
    )
    assert links(visit("/w/acme/demo"), ".diagram-scroll") == [".sandcastle/main.ts#L4"]


def test_the_grid_marks_and_filters_host_access(publish_code, publish, visit):
    publish_code()
    publish(slug="confined", name="Confined")
    for host, name, marks in [("yes", "Demo", 1), ("no", "Confined", 0)]:
        page = visit(f"/browse?host={host}")
        assert [link.text for link in page.select(".package-card h3")] == [name]
        assert len(page.select(".package-card .caution")) == marks


def drawn(*nodes):
    edges = [{"from": one["id"], "to": other["id"]} for one, other in pairwise(nodes)]
    return {"nodes": list(nodes), "edges": edges}


def test_other_steps_lead_to_their_command_or_else_to_the_manifest(publish, visit, client):
    publish(
        files={".sandcastle/main.ts": MAIN, ".sandcastle/fix.md": "Fix."},
        disclosures={"sandboxHooks": ["npm ci"]},
        env=[{"name": "KEY", "required": True}],
        topology=drawn(
            {"id": "ask", "role": None, "label": "You approve the push", "kind": "human"},
            {"id": "send", "role": None, "label": "Push the branch", "kind": "git"},
        ),
    )
    page = visit("/w/acme/demo")
    manifest = [
        line.strip() for line in client.get(f"{VERSION}/raw/workflow.json").text.split("\n")
    ]
    line = manifest.index('"id": "ask",') + 1
    assert links(page, ".diagram-scroll") == [f"workflow.json#L{line}", ".sandcastle/main.ts#L7"]
    assert links(page, "#Environment") == [".sandcastle/.env.example#L1"]


@pytest.mark.parametrize(("order", "verdict"), [(1, "agrees"), (-1, "disagrees")])
def test_the_page_says_whether_the_diagram_agrees(publish, visit, client, order, verdict):
    roles = ["implement", "review"]
    publish(
        agents=[{"role": role, "provider": "codex", "model": "m"} for role in roles],
        topology=drawn(*({"id": role, "role": role, "label": role} for role in roles[::order])),
    )
    assert f"The diagram {verdict} with" in visit("/w/acme/demo").select_one(".diagram-check").text
    assert f"The diagram {verdict} with" in client.get("/w/acme/demo.md").text
