"""Drawing and encoding a share card from a ready layout, against satori and Takumi.

The first card of each side is left in the cache folder, to show that they do the same work.
"""

import json
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from benchmarks.harness.generate import Generator
from benchmarks.harness.peers import CACHE, Ask, node_peer, npm_name
from benchmarks.harness.report import Row
from benchmarks.harness.timing import Side, compare, timed
from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.limits import KIB
from marketplace.core.drawing import card, fonts, shapes
from marketplace.core.drawing.card import CardText, draw_card
from marketplace.core.drawing.fit import fit
from marketplace.core.drawing.layout import Layout, lay_out

CARDS, WARM_UP = 100, 60  # all different, so that no side can reuse a whole card

Card = tuple[CardText, Layout]


def run(seed: int) -> Iterator[Row]:
    cards = [_card(package) for package in Generator(seed).packages(WARM_UP + CARDS)]
    style = json.dumps({"fonts": fonts.FILES, "colours": shapes.COLOURS}, default=str)
    sizes: dict[str, list[int]] = defaultdict(list)
    with ExitStack() as running:
        sides: dict[str, Side[Card]] = {
            "ours": timed(lambda item: sizes["ours"].append(len(draw_card(*item))))
        }
        for peer in ("satori", "takumi"):
            ask = running.enter_context(node_peer("cards.mjs", peer, style))
            ask(_job(*cards[0]) | {"saveAs": str(CACHE / f"card-{peer}.png")})
            sides[peer] = _theirs(ask, sizes[peer])
        (CACHE / "card-ours.png").write_bytes(draw_card(*cards[0]))
        times = compare(sides, cards[WARM_UP:], cards[:WARM_UP])
    print(f"Sample cards are in {CACHE}", file=sys.stderr)

    kib = {side: statistics.median(sizes[side]) / KIB for side in sides}
    satori = f"{npm_name('satori')} + {npm_name('@resvg/resvg-js')}"
    takumi = npm_name("@takumi-rs/core")
    yield Row("Card, time", satori, times["ours"], times["satori"], target=4)
    yield Row("Card, size", satori, kib["ours"], kib["satori"], target=2, unit="KiB")
    yield Row("Card, time", takumi, times["ours"], times["takumi"], target=1)
    yield Row("Card, size", takumi, kib["ours"], kib["takumi"], unit="KiB")


def _card(package: CheckedPackage) -> Card:
    handle = f"{package.namespace}/{package.slug}"
    return CardText(package.name, package.description, handle, package.tags), lay_out(package.graph)


def _theirs(ask: Ask, sizes: list[int]) -> Side[Card]:
    def side(item: Card) -> float:
        reply = ask(_job(*item))
        sizes.append(reply["bytes"])
        return float(reply["ms"])

    return side


def _job(text: CardText, layout: Layout) -> dict[str, Any]:
    """Peers get the diagram already fitted and cut into shapes. Our time includes that work."""
    _, band_top = card.heading(text)
    fitted = fit(layout, card.diagram_frame(band_top))
    scene, sizes = fitted.scene, fitted.sizes
    toned: list[tuple[Sequence[shapes.Shape], str]] = [
        *(([shapes.arrow(it, sizes)], shapes.edge_colour(it.edge)) for it in scene.routes),
        *((shapes.pill_shapes(it), shapes.edge_colour(it.edge)) for it in scene.routes),
        *((shapes.node_shapes(it, sizes), shapes.node_colour(it.node)) for it in scene.nodes),
    ]
    return asdict(text) | {
        "bandTop": band_top,
        "zoom": int(fitted.zoom * 10) / 10,
        "bounds": scene.bounds(),
        "shapes": [
            {"type": type(shape).__name__, "tone": tone, **shape._asdict()}
            for group, tone in toned
            for shape in group
        ],
    }
