"""Curves for edges that keep clear of the labels between their ends."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from engine.arrays import Floats
from engine.network.network import Network

Point = tuple[float, float]
Pair = tuple[str, str]
Bend = tuple[float, float]  # how far each control point lies to the side of the straight line

CLEARANCE = 5.0
# Two edges between the same nodes bow apart by at least this much.
TWIN_BEND = 12.0
END_GAP = 2.5  # between an edge's head and its target
CURVE_SAMPLES = 40
MAX_DETOURING_EDGES = 60

_OFFSETS = (0, 12, -12, 24, -24, 40, -40, 60, -60, 85, -85, 120, -120, 170, -170)
# Gentle bends come first, and arcs before S-shapes.
_BENDS = np.array(
    sorted(product(_OFFSETS, repeat=2), key=lambda b: abs(b[0]) + abs(b[1]) + abs(b[0] - b[1])),
    dtype=float,
)
_BATCHES = (slice(0, 1), slice(1, 30), slice(30, None))


def curve(start: Floats, end: Floats, bends: Floats, samples: int) -> Floats:
    """Cubic Béziers. `bends`: (curves, 2). Returns (curves, samples, 2)."""
    t = np.linspace(0, 1, samples)
    chord = end - start
    side = np.array([-chord[1], chord[0]]) / (np.hypot(*chord) or 1.0)
    sideways = bends @ np.array([3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t)])
    return start + t[:, None] * chord + sideways[..., None] * side


def route(
    network: Network, positions: Mapping[str, Point], sizes: Mapping[str, Point]
) -> dict[Pair, Bend]:
    """For each edge, the gentlest bend that crosses no node, or else the one that crosses least."""
    index = {name: place for place, name in enumerate(network.nodes)}
    centres = np.array([positions[name] for name in network.nodes], dtype=float)
    reach = np.array([sizes[name] for name in network.nodes]) / 2 + CLEARANCE
    pairs = {(edge.source, edge.target) for edge in network.drawn}
    # Among many nodes, wide detours are slow to find and hard to follow.
    batches = _BATCHES if len(pairs) <= MAX_DETOURING_EDGES else _BATCHES[:2]
    bends: dict[Pair, Bend] = {}
    for source, target in sorted(pairs):
        ends = [index[source], index[target]]
        options = _BENDS
        if (target, source) in bends:
            # Seen from this end the twin's bend has the other sign, so a sum is their gap.
            gaps = options + bends[target, source][::-1]
            options = options[(gaps >= 2 * TWIN_BEND).all(1) | (gaps <= -2 * TWIN_BEND).all(1)]
        elif (target, source) in pairs:
            options = options[(options[:, 0] * options[:, 1]) > 0]
        start, end = centres[ends]
        obstacles = np.delete(centres, ends, axis=0), np.delete(reach, ends, axis=0)
        bends[source, target] = _clearest(start, end, options, *obstacles, batches)
    return bends


def course(ends: Sequence[Point], sizes: Sequence[Point], bend: Bend, loop: bool) -> list[Point]:
    """An edge's line, from the border of its source to that of its target."""
    (start, end), halves = np.array(ends), np.array(sizes) / 2
    if loop:
        points = start + _loop(halves[0, 0])
    else:
        points = _leave(curve(start, end, np.array([bend]), CURVE_SAMPLES)[0], start, halves[0])
        points = _leave(points[::-1], end, halves[1] + END_GAP)[::-1]
        if bend == (0, 0):
            points = points[[0, -1]]
    return [(x, y) for x, y in points.tolist()]


def _leave(points: Floats, centre: Floats, half: Floats) -> Floats:
    """The part of a curve from where it leaves the box that it starts in."""
    distance = (np.abs(points - centre) / half).max(axis=1)  # 1 on the border
    first = int(np.argmax(distance > 1))
    if first == 0:  # the nodes overlap, as they may while they move
        return points
    share = (1 - distance[first - 1]) / (distance[first] - distance[first - 1])
    border = points[first - 1] + share * (points[first] - points[first - 1])
    return np.vstack([border, points[first:]])


def _loop(right: float) -> Floats:
    """A gene's edge to itself, on its right."""
    t = np.linspace(0, 1, CURVE_SAMPLES)
    x = right + END_GAP * t + 22 * np.sin(np.pi * t) ** 0.8
    y = -6 * np.cos(np.pi * t) - 5 * np.sin(2 * np.pi * t)
    return np.column_stack([x, y])


def _clearest(
    start: Floats,
    end: Floats,
    bends: Floats,
    centres: Floats,
    reach: Floats,
    batches: Sequence[slice],
) -> Bend:
    samples = int(np.clip(np.hypot(*(end - start)) / 8, 16, 80))
    crossings: list[int] = []
    for batch in batches:
        points = curve(start, end, bends[batch], samples)
        low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
        near = ((centres + reach > low) & (centres - reach < high)).all(axis=1)
        across = np.abs(points[..., 0, None] - centres[near, 0]) < reach[near, 0]
        down = np.abs(points[..., 1, None] - centres[near, 1]) < reach[near, 1]
        crossings += (across & down).sum(axis=(1, 2)).tolist()
        if 0 in crossings:
            break
    first, second = bends[np.argmin(crossings)]
    return float(first), float(second)
