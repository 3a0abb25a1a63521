"""Where each mark of a chart goes.

Widths are percentages and heights are pixels, so a chart fits any screen while its text keeps its size.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hipship.service.history import Point

HEIGHT = 150
_MOST_STEPS = 4
_MOST_LABELS = 5
_BYTE_UNITS = (("GB", 10**9), ("MB", 10**6), ("kB", 10**3), ("B", 1))
_TIME_UNITS = (("h", 3600), ("min", 60), ("s", 1))


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


@dataclass(frozen=True)
class Mark:
    build: Point
    x: float
    y: float
    value: str


@dataclass(frozen=True)
class Chart:
    id: str
    title: str
    marks: list[Mark]
    rules: list[Tick]  # across, from the bottom up
    labels: list[Tick]  # of builds, from the left
    column: float  # the width that each build has
    summary: str


def file_size(size: float) -> str:
    unit, factor = next(each for each in _BYTE_UNITS if size >= each[1] or each[1] == 1)
    return f"{size / factor:,.{2 if factor > 1 else 0}f} {unit}"


def without_namespaces(kernel: str) -> str:
    """They are alike in all of a library's kernels, and would fill a narrow chart."""
    return re.sub(r"\b\w+::", "", kernel.removeprefix("void "))


def round_steps(low: float, high: float, least: float = 1) -> list[float]:
    """Round numbers at even steps, from at most `low` to at least `high`."""
    span = max(high - low, least)
    power = 10 ** math.floor(math.log10(span / _MOST_STEPS))
    step = max(least, next(n * power for n in (1, 2, 5, 10) if span / (n * power) <= _MOST_STEPS))
    first = math.floor(low / step)
    return [n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)]


def charts_of(builds: Sequence[Point], duration: Callable[[float], str]) -> list[Chart]:
    """`builds` are oldest first."""
    return [
        _chart("headers", "Public headers", builds, lambda b: b.headers, "{:,}".format, (("", 1),)),
        _chart("size", "Package size", builds, lambda b: b.package_bytes, file_size, _BYTE_UNITS),
        _chart("time", "Build time", builds, lambda b: b.seconds, duration, _TIME_UNITS),
    ]


def _chart(
    name: str,
    title: str,
    builds: Sequence[Point],
    measure: Callable[[Point], float | None],
    describe: Callable[[float], str],
    units: Sequence[tuple[str, int]],
) -> Chart:
    column = 100 / len(builds)
    places = [round((at + 0.5) * column, 2) for at in range(len(builds))]
    known = [(b, x, value) for b, x in zip(builds, places, strict=True) if (value := measure(b)) is not None]
    if not known:
        return Chart(name, title, [], [], [], column, "")
    values = [value for _, _, value in known]
    unit, factor = next(each for each in units if max(values) >= 2 * each[1] or each[1] == 1)
    # The axis spans the values: one header lost of a thousand would not show from zero.
    low, high = min(values) / factor, max(values) / factor
    if low == high:
        low, high = low * 0.95, high * 1.05
    steps = round_steps(low, high, 1 if factor == 1 else 0.01)

    def y(value: float) -> float:
        return round(HEIGHT * (steps[-1] - value) / (steps[-1] - steps[0]), 1)

    every = math.ceil(len(builds) / _MOST_LABELS)
    first, last = values[0], values[-1]
    change = (
        f"{'up' if last > first else 'down'} {describe(abs(last - first))}" if last != first else "the same"
    )
    compared = f", {change} {'since' if last != first else 'as'} {known[0][0].label}" if known[1:] else ""
    return Chart(
        name,
        title,
        [Mark(build, x, y(value / factor), describe(value)) for build, x, value in known],
        [Tick(y(step), f"{round(step, 2):,.10g} {unit}".strip()) for step in steps],
        [Tick(places[at], _short(builds[at])) for at in reversed(range(len(builds) - 1, -1, -every))],
        round(column, 3),
        f"{describe(last)}{compared}",
    )


def _short(build: Point) -> str:
    return build.label if len(build.label) <= 8 else f"#{build.id}"
