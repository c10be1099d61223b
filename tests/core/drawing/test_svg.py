from xml.etree import ElementTree

import pytest

from marketplace.core.base.graph import Graph, Node
from marketplace.core.drawing.layout import lay_out
from marketplace.core.drawing.svg import (
    badge,
    describe,
    inline_diagram,
    standalone_diagram,
    thumbnail,
)
from tests.core.drawing.graphs import AWKWARD_TEXTS, SHAPES


def texts(svg, tag):
    return [element.text for element in ElementTree.fromstring(svg).iterfind(f".//{{*}}{tag}")]


@pytest.mark.parametrize("graph", [*SHAPES.values(), Graph(())], ids=[*SHAPES, "empty"])
def test_inline_drawings_suit_a_strict_policy_and_a_shared_page(graph):
    layout = lay_out(graph)
    for svg in (inline_diagram(layout, {}), thumbnail(layout)):
        for element in ElementTree.fromstring(svg).iter():
            assert element.tag in {"svg", "g", "rect", "path", "text", "title"}
            assert not {"id", "style"} & set(element.attrib)
    assert texts(standalone_diagram(layout), "script") == []


def test_every_node_takes_focus():
    svg = ElementTree.fromstring(inline_diagram(lay_out(SHAPES["review"]), {"Planner": '/a?b&"c'}))
    assert [link.get("href") for link in svg.iter("a")] == ['/a?b&"c']
    assert len(svg.findall("g[@tabindex='0']")) == 3


def test_a_long_label_is_shortened_and_whole_in_its_tooltip():
    svg = inline_diagram(lay_out(SHAPES["scripts"]), {})
    assert any(text.startswith("xxx") and text.endswith("…") for text in texts(svg, "text"))
    assert any("x" * 280 in title for title in texts(svg, "title"))


def test_a_thumbnail_says_how_many_nodes_it_leaves_out():
    *labels, more = texts(thumbnail(lay_out(SHAPES["crowd"])), "text")
    assert more == f"{64 - len(labels)} more"


def test_the_description_covers_nodes_and_edges():
    assert describe(SHAPES["review"]) == [
        "Planner: claude-code agent, claude-opus-4-7.",
        "Planner leads to Implementer.",
        "Implementer: codex agent, gpt-5.4, several run in parallel.",
        "Implementer leads to Reviewer.",
        "Reviewer: cursor agent, composer-2.",
        "Reviewer leads to Merge (approved).",
        "Reviewer loops back to Implementer (changes requested).",
        "Merge: git step.",
    ]
    assert "inferred" in describe(SHAPES["one"])[0]


@pytest.mark.parametrize("value", AWKWARD_TEXTS, ids=range(len(AWKWARD_TEXTS)))
def test_a_badge_keeps_text_as_text(value):
    label, shown = texts(badge("a & b", value), "text")
    assert label == "a & b"
    assert shown.startswith(value[:8])


def test_a_long_deck_name_keeps_its_end():
    layout = lay_out(Graph((Node("deck", "@a-long-scope-name/textkit"),)))
    assert texts(thumbnail(layout), "text") == ["textkit"]
    assert texts(inline_diagram(layout, {}), "text") == ["@a-long-scope-name/", "textkit"]
