"""Draws our margins over the peers as an SVG: a panel of bars for each, on one log scale."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape

_WIDTH = 880
_TITLES = 150  # the width of the rows' titles
_LABEL = 84  # room for the figure at the end of a bar
_TOP = 88
_ROW = 22

# The picture paints its own background, so it is legible where the page's scheme is the other one.
_STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.head { font-size: 14px; font-weight: 600 }
.paper { fill: #fff } .stripe { fill: #f3f5f7 } .level { stroke: #59636e }
.win { fill: #2b6cb8 } .loss { fill: #c2500a }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .paper { fill: #0d1117 } .stripe { fill: #181e26 } .level { stroke: #9198a1 }
  .win { fill: #58a6ff } .loss { fill: #f0883e }
}
"""


def _text(x: float, y: float, words: str, kind: str = "") -> str:
    style = f' class="{kind}"' if kind else ""
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>'


def _box(x: float, y: float, width: float, height: float, kind: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" class="{kind}"/>'


def _panel(
    peer: str, margins: Sequence[float | None], level: float, decade: float
) -> Iterator[str]:
    """Wins grow right from the line at `level`, and losses left."""
    yield _text(level, _TOP - 10, peer, "head")
    for row, margin in enumerate(margins):
        if margin is None:
            continue
        top, length = _TOP + row * _ROW, math.log10(margin) * decade
        times = max(margin, 1 / margin)
        figure = f"{times:,.0f}×" if times >= 10 else f"{times:.{2 if times < 2 else 1}f}×"
        if margin >= 1:
            yield _box(level, top + 4, length, _ROW - 8, "win")
            yield _text(level + length + 5, top + 15, figure)
        else:
            yield _box(level + length, top + 4, -length, _ROW - 8, "loss")
            yield _text(level + 5, top + 15, f"{figure} worse", "loss")
    yield f'<path d="M{level:.1f} {_TOP}v{len(margins) * _ROW}" class="level"/>'


def draw(margins: Mapping[str, Mapping[str, float]], peers: Sequence[str]) -> str:
    """`margins` has a row's title, and for some peers how many times better ours is."""
    decades = {}  # of each panel, to the left and to the right of its line
    for peer in peers:
        if logs := [math.log10(row[peer]) for row in margins.values() if peer in row]:
            decades[peer] = (-min(0, *logs), max(0.5, *logs))
    room = _WIDTH - _TITLES - _LABEL * len(decades)
    decade = room / sum(lost + won for lost, won in decades.values())
    height = _TOP + len(margins) * _ROW + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}"'
        f' viewBox="0 0 {_WIDTH} {height}" role="img">',
        f"<style>{_STYLE}</style>",
        _box(0, 0, _WIDTH, height, "paper"),
        _text(12, 24, "How many times faster, or smaller, pg_winnow is than each peer", "head"),
        _text(12, 44, "Means over the same queries, on a logarithmic scale. Losses point left."),
    ]
    for row, title in enumerate(margins):
        if row % 2 == 0:
            parts.append(_box(6, _TOP + row * _ROW, _WIDTH - 12, _ROW, "stripe"))
        parts.append(_text(12, _TOP + row * _ROW + 15, title))
    left = float(_TITLES)
    for peer, (lost, won) in decades.items():
        column = [row.get(peer) for row in margins.values()]
        parts += _panel(peer, column, left + lost * decade, decade)
        left += (lost + won) * decade + _LABEL
    return "\n".join([*parts, "</svg>\n"])
