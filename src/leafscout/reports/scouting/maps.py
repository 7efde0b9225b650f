"""Photo positions on a plain sheet with a scale bar, so that no map tiles are needed."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from leafscout.reports.scouting.survey import Sighting, grouped

WIDTH, HEIGHT = 640, 400
_MARGIN = 48
_METRES_A_DEGREE = 111_195
# A phone's fix is good to a few metres, so a closer view would show only its noise.
_SMALLEST_SPAN_METRES = 30
# Photos in touching cells of about 2 km are one site.
_CELLS_A_DEGREE = 50
_HALF_A_LETTER = 5
_MAX_SITES = 6
_MAX_PLOT_NAMES = 30


@dataclass(frozen=True, slots=True)
class Sheet:
    title: str
    # The worst findings come last, to be drawn on top.
    dots: list[tuple[float, float, Sighting]]
    plot_names: list[tuple[float, float, str]]
    bar_pixels: float
    bar_text: str
    centre: tuple[float, float]


def map_sheets(sightings: Sequence[Sighting]) -> list[Sheet]:
    """All the photos, and then each site if there are several, as each would be one dot."""
    located = [one for one in sightings if one.position]
    if not located:
        return []
    sites = sorted(_sites(located), key=len, reverse=True)
    close_ups = [site for site in sites[:_MAX_SITES] if 1 < len(site) < len(located)]
    return [
        _sheet("All photos", located),
        *(
            _sheet(f"Around {statistics.mode(one.plot for one in site)}", site)
            for site in close_ups
        ),
    ]


def _sites(located: Sequence[Sighting]) -> list[list[Sighting]]:
    cells = grouped(located, lambda one: tuple(int(x * _CELLS_A_DEGREE // 1) for x in _where(one)))
    sites = []
    while cells:
        site, edge = [], [next(iter(cells))]
        while edge:
            if found := cells.pop(cell := edge.pop(), None):
                site += found
                edge += product(*((index - 1, index, index + 1) for index in cell))
        sites.append(site)
    return sites


def _sheet(title: str, located: Sequence[Sighting]) -> Sheet:
    located = sorted(located, key=lambda one: (one.act_today, one.state == "affected"))
    latitudes, longitudes = zip(*map(_where, located), strict=True)
    # Measured from one of them, so that a farm across the 180th meridian stays whole.
    eastings = [_wrap(longitude - longitudes[0]) for longitude in longitudes]
    north, east = ((min(values) + max(values)) / 2 for values in (latitudes, eastings))
    xs = [(value - east) * math.cos(math.radians(north)) * _METRES_A_DEGREE for value in eastings]
    ys = [(value - north) * _METRES_A_DEGREE for value in latitudes]
    metres_a_pixel = max(
        max(2 * max(metres), _SMALLEST_SPAN_METRES) / (side - 2 * _MARGIN)
        for metres, side in ((xs, WIDTH), (ys, HEIGHT))
    )
    dots = [
        (round(WIDTH / 2 + x / metres_a_pixel, 1), round(HEIGHT / 2 - y / metres_a_pixel, 1), one)
        for x, y, one in zip(xs, ys, located, strict=True)
    ]
    bar = _round_down(metres_a_pixel * WIDTH / 4)
    return Sheet(
        title=title,
        dots=dots,
        plot_names=_plot_names(dots),
        bar_pixels=round(bar / metres_a_pixel, 1),
        bar_text=f"{bar:g} m" if bar < 1000 else f"{bar / 1000:g} km",
        centre=(north, _wrap(east + longitudes[0])),
    )


def _plot_names(dots: Sequence[tuple[float, float, Sighting]]) -> list[tuple[float, float, str]]:
    """Above each plot's dots, the largest plots first, unless another name is in the way."""
    plots: dict[str, list[tuple[float, float]]] = {}
    for x, y, one in dots:
        plots.setdefault(one.plot, []).append((x, y))
    names: list[tuple[float, float, str]] = []
    for plot in sorted(plots, key=lambda plot: -len(plots[plot]))[:_MAX_PLOT_NAMES]:
        xs, ys = zip(*plots[plot], strict=True)
        x, y = statistics.median_low(xs), min(ys) - 12
        if all(
            abs(x - other_x) > _HALF_A_LETTER * len(plot + other) or abs(y - other_y) > 18
            for other_x, other_y, other in names
        ):
            names.append((x, y, plot))
    return names


def _where(one: Sighting) -> tuple[float, float]:
    assert one.position
    return one.position


def _wrap(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def _round_down(metres: float) -> float:
    power = 10.0 ** math.floor(math.log10(metres))
    return max(step * power for step in (1, 2, 5) if step * power <= metres)
