"""Draws the board's figures as SVG, a row for each case.

Speeds are relative to the case's best peer, since every case has one and not all have a floor.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from html import escape
from typing import Any

Row = dict[str, Any]

COLUMNS = [
    {"reduce": "Reductions", "pointwise": "Arithmetic"},
    {"stats": "Statistics", "gather": "Gathers", "scatter": "Scatters and groups"},
]
COLUMN_WIDTH = 430
PLOT_LEFT, PLOT_RIGHT = 142, 318  # within a column; names lie before, and figures after
ROW_HEIGHT = 14
TOP = 66
# Mid-tones, which read on light and dark pages alike.
INK, FASTER, SLOWER = "#737d88", "#2f81f7", "#e0662b"
STYLE = (
    f"text{{font:11px Helvetica,Arial,sans-serif;fill:{INK}}}"
    ".end{text-anchor:end}.middle{text-anchor:middle}.title{font-weight:bold;font-size:12px}"
    f".faster{{fill:{FASTER}}}.slower{{fill:{SLOWER}}}"
    f".grid,.peer,.floor{{stroke:{INK}}}.grid{{opacity:.25}}.floor{{fill:#fff}}"
)


def speed(row: Row, name: str) -> float | None:
    seconds = row["seconds"]
    return seconds[row["best"]] / seconds[name] if name in seconds else None


class Scale:
    """Logarithmic, over whole powers of two that take in every figure."""

    def __init__(self, rows: list[Row]) -> None:
        speeds = [1, 2, *(speed(row, name) or 1 for row in rows for name in ("tenfold", "floor"))]
        self.low = math.floor(math.log2(min(speeds)))
        self.high = math.ceil(math.log2(max(speeds)))
        self.ticks = [2.0**power for power in range(self.low, self.high + 1) if power % 2 == 0]

    def __call__(self, ratio: float) -> float:
        share = (math.log2(ratio) - self.low) / (self.high - self.low)
        return PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT)


def text(x: float, y: float, words: str, style: str = "") -> str:
    classes = f' class="{style}"' if style else ""
    return f'<text x="{x:.0f}" y="{y + 4:.0f}"{classes}>{escape(words)}</text>'


def bar(start: float, end: float, y: float, style: str) -> str:
    x, width = min(start, end), abs(end - start)
    return f'<rect x="{x:.1f}" y="{y - 4}" width="{width:.1f}" height="8" class="{style}"/>'


def upright(x: float, top: float, bottom: float, style: str) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" class="{style}"/>'


def ring(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="3" class="floor"/>'


def draw_case(row: Row, y: int, scale: Scale) -> Iterator[str]:
    yield text(PLOT_LEFT - 6, y, row["case"], "end")
    ours, floor = speed(row, "tenfold"), speed(row, "floor")
    if ours is None:
        yield text(PLOT_RIGHT + 38, y, "failed", "end slower")
    else:
        style = "faster" if ours >= 1 else "slower"
        yield bar(scale(1), scale(ours), y, style)
        figure = f"{ours:.{2 if ours < 10 else 1}f}\N{MULTIPLICATION SIGN}"
        yield text(PLOT_RIGHT + 38, y, figure, f"end {style}")
    if floor is not None:
        yield ring(scale(floor), y)
    yield text(PLOT_RIGHT + 43, y, row["best"])


def draw_panel(title: str, rows: list[Row], y: int, scale: Scale) -> Iterator[str]:
    yield text(PLOT_LEFT - 6, y, title, "end title")
    top = y + ROW_HEIGHT // 2
    for tick in scale.ticks:
        yield text(scale(tick), y, f"{tick:g}\N{MULTIPLICATION SIGN}", "middle")
        yield upright(
            scale(tick), top, top + len(rows) * ROW_HEIGHT, "peer" if tick == 1 else "grid"
        )
    for number, row in enumerate(rows, 1):
        yield from draw_case(row, y + number * ROW_HEIGHT, scale)


def draw_legend() -> Iterator[str]:
    yield text(8, 12, "Speed relative to the fastest peer of each case, on a log scale", "title")
    y = 34
    yield bar(8, 28, y, "faster") + text(33, y, "tenfold, faster")
    yield bar(118, 138, y, "slower") + text(143, y, "tenfold, slower")
    yield upright(238, y - 7, y + 7, "peer") + text(245, y, "the fastest peer, as named")
    yield ring(441, y) + text(
        450, y, "the memory floor; cases too small to be bound by memory have none"
    )


def draw(rows: list[Row]) -> str:
    scale = Scale(rows)
    places: dict[str, list[Row]] = {family: [] for column in COLUMNS for family in column}
    for row in rows:
        places[row["family"]].append(row)

    parts, height, x = list(draw_legend()), 0, 0
    for column in COLUMNS:
        parts.append(f'<g transform="translate({x})">')
        y = TOP
        for family, title in column.items():
            if places[family]:
                parts += draw_panel(title, places[family], y, scale)
                y += (len(places[family]) + 2) * ROW_HEIGHT
        parts.append("</g>")
        height = max(height, y - ROW_HEIGHT)
        x += COLUMN_WIDTH

    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{x}" height="{height}" '
        f'viewBox="0 0 {x} {height}" role="img">'
        f"<title>tenfold, the fastest peer and the memory floor in {len(rows)} cases</title>"
    )
    return "\n".join([head, f"<style>{STYLE}</style>", *parts, "</svg>\n"])
