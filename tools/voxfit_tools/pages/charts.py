"""Line charts as SVG, for pages and for files. Importing a plotting library would take longer than most jobs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from voxfit_tools.pages.figures import short_percent
from voxfit_tools.pages.page import render

WIDTH, HEIGHT = 760, 380
LEFT, RIGHT, TOP, BOTTOM = 70, 590, 16, 326
# Okabe and Ito's palette, which colour-blind readers can tell apart, and three more.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222", "#8c510a", "#888", "#5e3c99")


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    intervals: Sequence[tuple[float, float] | None] = ()
    """Drawn as a vertical bar through each point."""
    line: bool = True
    dots: bool = True


@dataclass(frozen=True)
class Axis:
    label: str
    log: bool = False
    percent: bool = False
    zero: bool = False
    """Whether the axis must include zero."""


class _Scale:
    """Maps values to pixels, between round numbers that enclose them."""

    def __init__(self, axis: Axis, values: Sequence[float], start: int, end: int) -> None:
        self.axis, self._start, self._end = axis, start, end
        values = [*values, 0] if axis.zero and not axis.log else values or [1]
        self.ticks = (_log_ticks if axis.log else _linear_ticks)(min(values), max(values))

    def __call__(self, value: float) -> float:
        low, high, at = (math.log(v) if self.axis.log else v for v in (self.ticks[0], self.ticks[-1], value))
        return round(self._start + (at - low) / (high - low) * (self._end - self._start), 1)

    def label(self, tick: float) -> str:
        if self.axis.percent:
            return short_percent(tick)
        for size, suffix in ((1e9, "G"), (1e6, "M")):
            if abs(tick) >= size:
                return f"{tick / size:.6g}{suffix}"
        return f"{tick:,.7g}"


def _linear_ticks(low: float, high: float) -> list[float]:
    span = high - low or abs(high) or 1
    unit = 10 ** math.floor(math.log10(span / 6))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 7 >= span)
    first = math.floor(low / step + 1e-9)
    return [i * step for i in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    factors = (1, 2, 5) if high / low <= 300 else (1,)
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 2)
    ticks = [factor * 10.0**power for power in powers for factor in factors]
    first = max(i for i, tick in enumerate(ticks) if tick <= low or not i)
    last = min(i for i, tick in enumerate(ticks) if tick >= high and i > first)
    return ticks[first : last + 1]


def _colours(count: int) -> Sequence[str]:
    """More series than the palette has are taken to be in order, and run from blue to orange."""
    if count <= len(COLOURS):
        return COLOURS
    return [f"hsl({220 - 195 * i // (count - 1)},70%,42%)" for i in range(count)]


def line_chart(series: Sequence[Series], x: Axis, y: Axis, rules: Sequence[tuple[float, str]] = ()) -> Markup:
    """`rules` are labelled horizontal lines. Points that a log axis cannot show are left out."""
    drawn = [
        [
            (a, b, one.intervals[i] if one.intervals else None)
            for i, (a, b) in enumerate(zip(one.x, one.y, strict=True))
            if math.isfinite(a + b) and (a > 0 or not x.log) and (b > 0 or not y.log)
        ]
        for one in series
    ]
    right = RIGHT if any(one.name for one in series) else WIDTH - TOP  # with no names, no room for a legend
    points = [point for some in drawn for point in some]
    heights = [height for _, b, bar in points for height in (b, *(bar or ()))] + [height for height, _ in rules]
    return Markup(
        render(
            "chart.svg",
            lines=list(zip(series, drawn, _colours(len(series)), strict=False)),
            x=_Scale(x, [point[0] for point in points], LEFT, right),
            y=_Scale(y, heights, BOTTOM, TOP),
            rules=rules,
            box=(WIDTH, HEIGHT, LEFT, right, TOP, BOTTOM),
        )
    )
