"""The example catalogue is valid, varied, and written against the real Sandcastle."""

import re
import shutil
import subprocess
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from marketplace.core.check import check_folder

WORKFLOWS = Path(__file__).parent.parent / "examples" / "workflows"
FOLDERS = sorted(path.parent for path in WORKFLOWS.glob("*/workflow.json"))

each_example = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


@pytest.fixture(scope="module")
def catalogue():
    return [check_folder(folder) for folder in FOLDERS]


@each_example
def test_an_example_passes_its_checks(folder):
    package = check_folder(folder)

    assert package.slug == folder.name
    assert package.readme_path == ".sandcastle/README.md"
    assert package.warnings == ()
    assert package.analysis["unresolved"] == []


@each_example
def test_a_readme_links_to_every_prompt_and_to_nothing_missing(folder):
    root = folder / ".sandcastle"
    readme = root / "README.md"

    linked = {root / target for target in re.findall(r"\]\((.+?)\)", readme.read_text("utf-8"))}

    assert (
        set(root.rglob("*.md")) - {readme, root / "CHANGELOG.md"} <= linked <= set(root.rglob("*"))
    )


def test_the_catalogue_gives_every_filter_something_to_show(catalogue):
    providers = {provider for package in catalogue for provider in package.providers}
    sandboxes = {sandbox for package in catalogue for sandbox in package.sandboxes}
    tags = Counter(tag for package in catalogue for tag in package.tags)

    assert len(catalogue) == 12
    assert providers == {"claude-code", "codex", "copilot", "cursor", "opencode"}
    assert sandboxes == {"docker", "podman"}
    assert tags["ci/cd"] > 1
    assert {package.runs_on_host for package in catalogue} == {True, False}


def test_one_vendor_is_enough_unless_several_models_are_the_point(catalogue):
    several = {package.slug for package in catalogue if len(package.providers) > 1}

    assert several == {package.slug for package in catalogue if "multi-model" in package.tags}
    assert several == {"best-of-three", "review-loop"}


def is_chain(graph):
    ids = [node.id for node in graph.nodes]
    steps = [(edge.source, edge.target) for edge in graph.edges]
    return len(ids) > 2 and steps == list(pairwise(ids))


def has_nested_loops(graph):
    place = {node.id: index for index, node in enumerate(graph.nodes)}
    spans = [(place[edge.target], place[edge.source]) for edge in graph.edges if edge.loop]
    return any(outer[0] < inner[0] and inner[1] < outer[1] for outer in spans for inner in spans)


def has_labelled_branches(graph):
    exits = Counter(edge.source for edge in graph.edges if edge.label and not edge.loop)
    return any(count > 1 for count in exits.values())


SHAPES = {
    "one agent": lambda graph: len(graph.nodes) == 1 and not graph.edges,
    "self-loop": lambda graph: any(edge.source == edge.target for edge in graph.edges),
    "chain": is_chain,
    "fan-out": lambda graph: any(node.fan_out for node in graph.nodes),
    "feedback": lambda graph: any(edge.loop and edge.source != edge.target for edge in graph.edges),
    "nested loops": has_nested_loops,
    "branches": has_labelled_branches,
    "long": lambda graph: len(graph.nodes) >= 9,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_catalogue_shows_each_shape(catalogue, shape):
    assert any(SHAPES[shape](package.graph) for package in catalogue)


def test_entrypoints_type_check_and_a_wrong_option_does_not(catalogue, node_modules, tmp_path):
    """The misspelt copy shares the compiler's one run, and shows that the types are in force."""
    shutil.copytree(WORKFLOWS, tmp_path, dirs_exist_ok=True)
    (tmp_path / "node_modules").symlink_to(node_modules)
    entrypoints = [
        f"{package.slug}/{package.manifest['sandcastle']['entrypoint']}" for package in catalogue
    ]
    misspelt = "review-loop/.sandcastle/misspelt.mts"
    source = (tmp_path / "review-loop/.sandcastle/main.mts").read_text("utf-8")
    (tmp_path / misspelt).write_text(source.replace("promptFile", "promptPath", 1), "utf-8")
    options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--lib", "esnext"]

    compiled = subprocess.run(
        [node_modules / ".bin/tsc", *options, *entrypoints, misspelt],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    errors = [line for line in compiled.stdout.splitlines() if "error TS" in line]
    assert len(errors) == 1, compiled.stdout + compiled.stderr
    assert errors[0].startswith(misspelt)
    assert "'promptPath' does not exist" in errors[0]
