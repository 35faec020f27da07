"""Draw the times that are measured side by side as an SVG: a row for each pair, on one logarithmic axis."""

import math
import re
from collections.abc import Iterator
from html import escape

WIDTH, LEFT, RIGHT, ROW = 760, 230, 60, 24
LOW, HIGH = 0.1, 10_000
COLOURS = ("#0072b2", "#d55e00")
STORES = {"sqlite": "SQLite", "neo4j": "Neo4j"}
# A benchmark, a title, and a pattern for the figures to draw. It finds the row's name and the series' name.
PANELS = [
    ("versus", "Fact search, p95", r"(?P<row>.* facts): (?P<series>\w+), p95"),
    ("growth", "As the store grows, median", r"(?P<row>\w+), (?P<series>.* facts), median"),
    ("neighbours", "A small scope, median", r"(?P<row>\w+), (?P<series>alone|among others), median"),
    ("serving", "context over HTTP, p95", r"(?P<row>.*), (?P<series>.* import), p95"),
]
Rows = dict[str, dict[str, float]]


def plot(results: dict) -> str:
    shapes, y = [], 0
    for benchmark, title, pattern in PANELS:
        if rows := _rows(results.get(benchmark, []), pattern):
            shapes += _panel(title, rows, y + 30)
            y += 40 + ROW * len(rows)
    axis = [_text(_x(10**power), y + 24, f"{10**power:,g} ms", "middle") for power in range(-1, 5)]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 40}" width="{WIDTH}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            *axis,
            "</svg>\n",
        ]
    )


def _rows(figures: list[dict], pattern: str) -> Rows:
    rows: Rows = {}
    for figure in figures:
        if found := re.fullmatch(pattern, figure["measure"]):
            rows.setdefault(f"{found['row']}, {STORES[figure['store']]}", {})[found["series"]] = figure[
                "value"
            ]
    return rows


def _panel(title: str, rows: Rows, top: int) -> Iterator[str]:
    yield f'<text x="10" y="{top}" font-weight="bold">{escape(title)}</text>'
    for place, series in enumerate(next(iter(rows.values()))):
        yield _dot(LEFT + 10 + 150 * place, top - 4, place)
        yield _text(LEFT + 20 + 150 * place, top, series, "start")
    for power in range(-1, 5):
        yield f'<path d="M{_x(10**power)} {top + 10}v{ROW * len(rows)}" stroke="#e4e4e4"/>'
    for number, (name, values) in enumerate(rows.items(), 1):
        y, (low, high) = top + ROW * number - 2, sorted(values.values())
        yield _text(LEFT - 20, y + 4, name, "end")
        yield f'<path d="M{_x(low)} {y}H{_x(high)}" stroke="#999"/>'
        for place, value in enumerate(values.values()):
            side, anchor = (-10, "end") if value == low else (10, "start")
            yield _dot(_x(value), y, place)
            yield _text(_x(value) + side, y + 4, f"{float(f'{value:.2g}'):,g}", anchor, COLOURS[place])


def _x(milliseconds: float) -> int:
    share = math.log(min(max(milliseconds, LOW), HIGH) / LOW) / math.log(HIGH / LOW)
    return round(LEFT + share * (WIDTH - LEFT - RIGHT))


def _dot(x: int, y: int, series: int) -> str:
    """The second series is a ring, so that both show where they coincide."""
    look = ('r="3.5" fill="{}"', 'r="5.5" fill="none" stroke="{}" stroke-width="2"')[series]
    return f'<circle cx="{x}" cy="{y}" {look.format(COLOURS[series])}/>'


def _text(x: int, y: int, text: str, anchor: str, colour: str = "#333") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'
