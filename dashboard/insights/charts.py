"""Step charts as inline SVG. The stylesheet colours them, and each point is a link: no script is needed."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from django.utils.safestring import SafeString, mark_safe

from dashboard.insights.queries.series import Line, Point

LEAST_RATIO, MOST_RATIO = 1e-2, 1e6
"""An error beyond these is drawn at the chart's edge."""


class Dot(NamedTuple):
    x: int
    y: float
    url: str
    tooltip: str
    state: str


@dataclass(frozen=True)
class Chart:
    label: str
    names: tuple[str, ...]
    lines: tuple[tuple[Dot, ...], ...]
    x_ticks: tuple[tuple[str, int], ...]
    y_ticks: tuple[tuple[str, float], ...]
    wide: bool = False

    @property
    def svg(self) -> SafeString:
        return drawn(self)

    @property
    def legend(self) -> list[tuple[int, str]]:
        return [(index, name) for index, name in enumerate(self.names) if self.lines[index]]


def count_chart(label: str, lines: Sequence[Line], noun: str, *, wide: bool = False) -> Chart:
    values = [point.value or 0 for line in lines for point in line.points]
    ticks = [(f"{each:,.0f}", each) for each in _round_ticks(min(values), max(values), least_step=1)]
    return _chart(
        label, lines, ticks, lambda point: (point.value or 0, f"{point.value or 0:,.0f} {noun}"), wide
    )


def time_chart(label: str, lines: Sequence[Line]) -> Chart:
    longest = max(point.value or 0 for line in lines for point in line.points)
    scale, unit = (1e6, "µs") if longest < 2e-3 else (1e3, "ms")
    ticks = [(f"{each:g} {unit}", each) for each in _round_ticks(0, longest * scale, least_step=0.01)]

    def place(point: Point) -> tuple[float, str]:
        value = scale * (point.value or 0)
        return value, f"{value:.3g} {unit}" if value < 1e3 else f"{value:,.0f} {unit}"

    return _chart(label, lines, ticks, place, wide=False)


def error_chart(label: str, lines: Sequence[Line], *, wide: bool = False) -> Chart:
    """On a log scale. A point without a figure lies on the floor if it works, and on the ceiling if not."""
    measured = [point.value for line in lines for point in line.points if point.value]
    top = max(1, math.ceil(math.log10(min(max(measured, default=1), MOST_RATIO))))
    bottom = round(math.log10(LEAST_RATIO))
    step = 1 if top < 4 else 2
    top += (top - bottom) % step
    powers = range(bottom, top + 1, step)
    ticks = [
        ("bound" if power == 0 else f"{10**power:,g}×" if power < 6 else "10⁶×", power) for power in powers
    ]

    def place(point: Point) -> tuple[float, str]:
        if point.value is None:
            return (bottom if point.status == "pass" else top), point.status
        height = math.log10(min(max(point.value, LEAST_RATIO), MOST_RATIO))
        return height, f"{point.status}, {point.value:.{2 if point.value < 10 else 3}g}× the bound"

    return _chart(label, lines, ticks, place, wide)


def _chart(
    label: str,
    lines: Sequence[Line],
    y_ticks: Sequence[tuple[str, float]],
    place: Callable[[Point], tuple[float, str]],
    wide: bool,
) -> Chart:
    def dot(name: str, point: Point) -> Dot:
        y, figure = place(point)
        title = "".join(filter(str.isprintable, point.change.title[:100]))
        return Dot(
            point.position, y, point.change.url, f"{point.change} {title}\n{name}: {figure}", point.status
        )

    dates = {point.position: point.change.committed_at for line in lines for point in line.points}
    return Chart(
        label,
        tuple(line.name for line in lines),
        tuple(tuple(dot(line.name, point) for point in line.points) for line in lines),
        tuple((f"{dates[at]:%Y-%m-%d}", at) for at in sorted({min(dates), max(dates)})),
        tuple(y_ticks),
        wide,
    )


def _round_ticks(low: float, high: float, least_step: float) -> list[float]:
    rough = max((high - low) / 4, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    first = math.floor(low / step)
    return [round(count * step, 6) for count in range(first, max(math.ceil(high / step), first + 1) + 1)]


@lru_cache(maxsize=256)
def drawn(chart: Chart) -> SafeString:
    graph = _plain_xy()(
        width=760 if chart.wide else 520,
        height=210,
        margin=8,
        margin_left=34,
        css=[],
        js=[],
        disable_xml_declaration=True,
        show_legend=False,
        truncate_label=-1,
        dots_size=3.5,
        range=(chart.y_ticks[0][1], chart.y_ticks[-1][1]),
        xrange=(chart.x_ticks[0][1], max(chart.x_ticks[-1][1], chart.x_ticks[0][1] + 1)),
        x_labels=[{"label": label, "value": value} for label, value in chart.x_ticks],
        y_labels=[{"label": label, "value": value} for label, value in chart.y_ticks],
    )
    for name, dots in zip(chart.names, chart.lines, strict=True):
        graph.add(name, [_value(dot) for dot in dots])
    graph.add_xml_filter(lambda root: _for_the_page(root, chart.label))
    svg: str = graph.render()
    return mark_safe(svg)  # the XML writer has escaped every text


@cache
def _plain_xy() -> Any:
    import pygal  # slow to import

    def skip(*_: object, **__: object) -> None:
        pass

    class PlainXY(pygal.XY):  # type: ignore[misc]
        """Half of the time would go into styles, a script and its data, which are thrown away."""

        _tooltip_data = _static_value = skip

        def _draw(self) -> None:
            self.svg.add_styles = self.svg.add_scripts = skip
            super()._draw()

    return PlainXY


def _value(dot: Dot) -> dict[str, Any]:
    node = {"data-state": dot.state} if dot.state not in ("", "pass") else {}
    return {"value": (dot.x, dot.y), "xlink": {"href": dot.url}, "tooltip": dot.tooltip, "node": node}


def _for_the_page(root: Any, label: str) -> Any:
    """Without pygal's inline styles and script, which the content security policy forbids."""
    root.attrib.pop("id")
    root.attrib.update({"role": "group", "aria-label": label})
    for parent in list(root.iter()):
        for child in list(parent):
            unwanted = child.tag in ("defs", "desc", "rect") or (child.tag == "title" and parent.tag != "a")
            if unwanted or "style" in child.attrib or not isinstance(child.tag, str):
                parent.remove(child)
            elif child.text == "bound":
                parent.set("class", "guides bound")
            elif "nofill" in child.get("class", ""):  # a figure holds until the next point
                start, _, rest = child.get("d").partition(" L")
                child.set("d", start + re.sub(r"(\S+) (\S+)", r" H\1 V\2", rest))
    return root
