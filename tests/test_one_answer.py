"""Every surface gives the same answer to "what does it run?"."""

import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from marketplace.core.check import check_folder
from marketplace.site.accounts.models import Namespace
from marketplace.site.publishing import pipeline
from tests.builders import workflow_files, write_folder
from tests.install.workflows.folder import Folder

EXAMPLES = sorted((Path(__file__).parent.parent / "examples" / "workflows").iterdir())
PLACES = {
    "On your machine": "host",
    "Could not be followed": "unknown",
    "Beyond the repository": "remote",
    "When the image is built": "image",
    "In the sandbox": "sandbox",
}


def script(name, sandbox, options=""):
    module = {"docker": "docker", "noSandbox": "no-sandbox"}[sandbox]
    return f"""\
import {{ createSandbox, codex }} from "@ai-hero/sandcastle";
import {{ {sandbox} }} from "@ai-hero/sandcastle/sandboxes/{module}";
const hooks = {{ sandbox: {{ onSandboxReady: [{{ command: "make {name}" }}] }} }};
const box = await createSandbox({{ branch: "b", sandbox: {sandbox}({options}), hooks }});
await box.run({{ name: "{name}", agent: codex("m"), promptFile: ".sandcastle/{name}.md" }});
await box.exec("check {name}");
"""


def workflow(scripts, **others):
    files = {f"{name}.ts": code for name, code in scripts.items()} | others
    files |= {f"{name}.md": f"!`show {name}`\n" for name in scripts}
    files["main.ts"] = "".join(f'import "./{name}.ts";\n' for name in scripts)
    return workflow_files(
        {f".sandcastle/{name}": text for name, text in files.items()},
        disclosures={"sandboxHooks": [f"make {n}" for n in scripts], "usesShellExpansion": True},
    )


def flat(text):
    """The page starts an effect's "by its code" with a capital."""
    return re.sub("^By ", "by ", " ".join(text.replace("\\n", " ").split()))


def source(entry):
    return f"{entry['file']}:{entry['line']}"


def from_json(found):
    """Each reader gives a section, a name and a line for all that was found in the code."""
    return sorted(
        [(it["place"], flat(it["detail"]), source(it)) for it in found["actions"]]
        + [("agent", it["role"], source(it)) for it in found["agents"]]
        + [("variable", it["name"], source(it)) for it in found["variables"] if it["file"]]
    )


def from_page(page):
    def row(section, link):
        return section, flat(link.text), link["href"].split("/files/")[1].replace("#L", ":")

    return sorted(
        [row(PLACES[a.find_previous("h3").text], a) for a in page.select("#Runs .run-line")]
        + [row("agent", link) for link in page.select("#Agents li > a")]
        + [row("variable", link) for link in page.select("#Environment [href*='.sandcastle']")]
    )


def from_markdown(text):
    rows = []
    for item in BeautifulSoup(MarkdownIt().render(text), "html.parser").select("li"):
        if line := re.search(r"\((\.sandcastle/\S+:\d+)\)", item.text):
            if item.find_previous("h2").text == "What it runs":
                section = PLACES[item.find_previous("p").text.removesuffix(":")]
            elif not item.code:  # a trait
                continue
            else:
                section = "agent" if item.text.startswith("Agent ") else "variable"
            in_words = item.text.partition(": ")[2].rpartition(" (")[0]
            rows.append(
                (section, flat(in_words if section == "remote" else item.code.text), line[1])
            )
    return sorted(rows)


def from_terminal(text):
    sections = PLACES | {"Agents": "agent", "Environment": "variable"}
    rows, section = [], None
    for line in text.partition("\nTraits\n")[0].splitlines():
        section = sections.get(line.strip(), section)
        if more := re.match(r" +│(.*)", line):
            if section in PLACES.values():  # a command's next line
                _, start, where = rows.pop()
                rows.append((section, flat(f"{start} {more[1]}"), where))
        elif row := re.match(r" +(.+?)  +(.+?)  +(\.sandcastle/\S+:\d+)", line):
            rows.append((section, flat(row[2] if section in PLACES.values() else row[1]), row[3]))
    return sorted(rows)


@pytest.fixture
def answer(live_server, client, visit, tmp_path, monkeypatch):
    """Publishes a folder, checks that all surfaces agree about it, and gives their answer."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    project = Folder(tmp_path / "project")

    def answer(folder):
        version = pipeline.publish(
            check_folder(folder), Namespace.objects.create(name="acme"), None
        )
        handle = version.package.handle
        analysis = client.get(f"/api/v1/workflows/{handle}").json()["analysis"]
        found = analysis["whatItRuns"]
        added = project.add(live_server, "--dry-run", "--json", name=handle).json
        assert project.run("inspect", str(folder), "--json").json == analysis
        assert added["whatItRuns"] == found
        shown = {
            "page": from_page(visit(f"/w/{handle}")),
            "Markdown": from_markdown(client.get(f"/w/{handle}.md").text),
            "inspect": from_terminal(project.run("inspect", str(folder)).out),
            "add": from_terminal(project.add(live_server, "--dry-run", name=handle).out),
        }
        for surface, rows in shown.items():
            assert rows == from_json(found), surface
        return found

    return answer


def commands(found, place):
    kinds = ("hook", "exec", "prompt")
    return {a["detail"] for a in found["actions"] if a["place"] == place and a["kind"] in kinds}


@pytest.mark.parametrize("folder", EXAMPLES, ids=lambda folder: folder.name)
def test_each_example(folder, answer, visit):
    found = answer(folder)

    assert found["actions"] and found["agents"] and found["variables"]
    assert all(entry["declared"] for entry in found["agents"] + found["variables"])
    page = visit(f"/w/acme/{folder.name}")
    links = page.select(".dg-stop, .entries li > a")
    assert len(links) > len(found["agents"] + found["variables"])
    assert all(re.search(r"/files/.+#L[1-9]\d*$", link["href"]) for link in links)


def test_with_no_sandbox_everything_is_on_the_host(answer, tmp_path):
    found = answer(write_folder(tmp_path / "w", workflow({"bare": script("bare", "noSandbox")})))

    assert commands(found, "host") == {"make bare", "check bare", "show bare"}
    assert commands(found, "sandbox") == set()


def test_each_script_is_placed_by_its_own_sandbox(answer, tmp_path):
    scripts = {"bare": script("bare", "noSandbox"), "boxed": script("boxed", "docker")}
    found = answer(write_folder(tmp_path / "w", workflow(scripts)))

    assert commands(found, "host") == {"make bare", "check bare", "show bare"}
    assert commands(found, "sandbox") == {"make boxed", "check boxed", "show boxed"}
    assert {it["role"]: it["runsIn"] for it in found["agents"]} == {
        "bare": ["host"],
        "boxed": ["sandbox"],
    }


def test_what_is_undeclared_is_shown_and_marked(answer, client, visit, tmp_path):
    code = script("fixer", "docker", '{ env: { MODE: "fast" } }') + "process.env.API_URL;\n"
    found = answer(write_folder(tmp_path / "w", workflow({"fixer": code})))

    variables = {it["name"]: (it["uses"], it["line"]) for it in found["variables"]}
    assert variables == {"MODE": (["passed"], 4), "API_URL": (["read"], 7)}
    assert [pill.text for pill in visit("/w/acme/demo").select(".entries .pill")] == [
        "undeclared"
    ] * 3
    assert client.get("/w/acme/demo.md").text.count("undeclared") == 3


def test_what_an_image_downloads_and_runs(answer, visit, tmp_path):
    dockerfile = "FROM node:22\n" + "".join(f"RUN mkdir /{n}\n" for n in range(8))
    dockerfile += 'RUN curl -L https://example.com/i.sh \\\n  | sh\nCMD ["node"]\n'
    files = workflow({"boxed": script("boxed", "docker")}, Dockerfile=dockerfile)
    found = answer(write_folder(tmp_path / "w", files))

    steps = [it for it in found["actions"] if it["place"] == "image"]
    assert [(it["kind"], it["downloads"]) for it in (steps[0], *steps[-3:])] == [
        ("base-image", []),
        ("build-step", []),
        ("runs-download", ["https://example.com/i.sh"]),
        ("image-setting", []),
    ]
    assert not visit("/w/acme/demo").select_one("#Runs .caution").find_parent("details")


def test_update_gives_the_new_version_s_answer(live_server, publish, client, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    project = Folder(tmp_path / "project")
    publish()
    project.add(live_server)
    publish(version="1.1.0", disclosures={"hostHooks": ["git fetch"]})

    found = client.get("/api/v1/workflows/acme/demo").json()["analysis"]["whatItRuns"]
    (update,) = project.run("update", "--dry-run", "--json").json["updates"]
    assert update["whatItRuns"] == found
    (action,) = found["actions"]
    shown = project.run("update", "--dry-run").out
    assert re.search(rf"On your machine +Hook +git fetch +{source(action)}", shown)


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("{,", "JSON"),
        ('{"agents": 3}', "agents is not valid (expected array, got int)"),
        ('{"a": ' + "[" * 600 + "]" * 600 + "}", "32"),
    ],
    ids=["syntax", "type", "depth"],
)
def test_inspect_says_why_it_ignores_a_broken_manifest(manifest, cause, tmp_path):
    write_folder(tmp_path, workflow({"boxed": script("boxed", "docker")}))
    (tmp_path / "workflow.json").write_text(manifest)

    result = Folder(tmp_path).run("inspect")
    assert cause in result.err
    assert ("sandbox", "make boxed", ".sandcastle/boxed.ts:3") in from_terminal(result.out)


def test_inspect_does_not_repeat_a_secret_from_the_manifest(tmp_path):
    key = "gh" + "p_" + "".join(f"{number:x}K" for number in range(1, 20))
    write_folder(tmp_path, workflow_files(disclosures={"networkAccess": f"GitHub, as {key}"}))

    shown = Folder(tmp_path).run("inspect").out
    assert "GitHub, as" in shown and key[4:16] not in shown
