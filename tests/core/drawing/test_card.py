import io
from dataclasses import replace

import pytest
from PIL import Image

from marketplace.core.base.graph import Graph, Node
from marketplace.core.drawing import fonts
from marketplace.core.drawing.card import CardText, draw_card
from marketplace.core.drawing.layout import lay_out
from tests.core.drawing.graphs import AWKWARD_TEXTS, SHAPES

TEXT = CardText("Review loop", "Builds, then reviews.", "acme/review", ("review",), "1.0.0")
NO_FONT_HAS_THIS = "\U000f0001\U000f0002"


def assert_clear_margins(png):
    image = Image.open(io.BytesIO(png)).convert("L")
    assert image.size == (1200, 630)
    assert len(png) < 300_000
    for margin in ((0, 10, 40, 630), (1160, 10, 1200, 630), (0, 10, 1200, 24), (0, 620, 1200, 630)):
        darkest, _ = image.crop(margin).getextrema()
        assert darkest > 190


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_drawn_inside_the_card(shape):
    png = draw_card(TEXT, lay_out(SHAPES[shape]))
    assert_clear_margins(png)
    darkest, _ = Image.open(io.BytesIO(png)).convert("L").crop((0, 220, 1200, 530)).getextrema()
    assert darkest < 60  # the ink of a label


@pytest.mark.parametrize("text", AWKWARD_TEXTS, ids=range(len(AWKWARD_TEXTS)))
def test_no_text_overflows(text):
    assert_clear_margins(draw_card(CardText(text * 9, text * 9, text, (text,) * 8, text), None))


def test_the_handle_stands_in_for_a_name_that_no_font_covers():
    drawn = draw_card(replace(TEXT, name=NO_FONT_HAS_THIS), None)
    assert drawn == draw_card(replace(TEXT, name=TEXT.handle), None)
    assert drawn != draw_card(TEXT, None)


def test_characters_that_no_font_covers_leave_no_boxes_in_a_diagram():
    def card(label):
        return draw_card(TEXT, lay_out(Graph((Node("a", label, "pi", "model"),))))

    assert card(NO_FONT_HAS_THIS) == card("a")


def test_without_an_emoji_font_only_the_emoji_is_dropped():
    def card(text):
        graph = Graph((Node("a", "Plan", "pi", "model"),))
        return draw_card(CardText(text, text, "acme/a", (text,)), lay_out(graph))

    assert card(f"{NO_FONT_HAS_THIS}\ufe0f Review \U0001faff loop") == card("Review loop")


def test_one_card_leaves_no_trace_on_the_next():
    first = draw_card(TEXT, None)
    draw_card(replace(TEXT, name="✨ Other"), lay_out(SHAPES["review"]))
    assert draw_card(TEXT, None) == first


def test_brackets_in_a_right_to_left_line_go_the_same_way():
    runs = fonts.runs("الدمج (CI) 2", "regular")
    assert [run.text for run in runs if not run.right_to_left] == ["2", "CI"]
