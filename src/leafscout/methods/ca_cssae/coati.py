"""The coati optimisation algorithm (Dehghani and others, 2023), and feature selection with it."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

type Point = NDArray[np.float64]

_ERROR_WEIGHT = 0.99
_PATIENCE = 10
_TOLERANCE = 1e-4
_RIDGE = 1


def coati_search(
    fitness: Callable[[Point], float],
    dimensions: int,
    agents: int,
    rng: np.random.Generator,
    bounds: tuple[float, float] = (0, 1),
) -> Iterator[tuple[Point, float]]:
    """Minimise, yielding the best point and its fitness after each iteration, without end."""
    low, high = bounds
    points = rng.uniform(low, high, (agents, dimensions))
    values = np.array([fitness(point) for point in points])

    def attempt(agent: int, move: Point) -> None:
        point = (points[agent] + move).clip(low, high)
        if (value := fitness(point)) < values[agent]:
            points[agent], values[agent] = point, value

    iteration = 0
    while True:
        iteration += 1
        for agent, point in enumerate(points):
            # Half of the coatis climb towards the iguana, and half wait where it falls.
            climbs = agent < agents // 2
            prey = points[values.argmin()] if climbs else rng.uniform(low, high, dimensions)
            chase = climbs or fitness(prey) < values[agent]
            heading = prey - rng.integers(1, 3) * point if chase else point - prey
            attempt(agent, rng.random(dimensions) * heading)
        for agent in range(agents):
            # Each then flees a predator, less far each time.
            leap = rng.uniform(low, high, dimensions) / iteration
            attempt(agent, rng.uniform(-1, 1, dimensions) * leap)
        yield points[values.argmin()].copy(), float(values.min())


def select_channels(
    features: NDArray[np.float64], labels: NDArray[np.int_], agents: int, iterations: int, seed: int
) -> NDArray[np.bool_]:
    """Which channels of (photos, statistics, channels) let a ridge classifier err least."""
    rng = np.random.default_rng(seed)
    photos, statistics, channels = features.shape
    table = features.reshape(photos, -1)
    held, fitted = np.split(rng.permutation(photos), [max(photos // 5, 1)])
    table = (table - table[fitted].mean(0)) / (table[fitted].std(0) + 1e-9)
    targets = np.eye(labels.max() + 1)[labels[fitted]]
    # Each of the thousands of fits then only solves a part of one system.
    gram = table[fitted].T @ table[fitted] + _RIDGE * np.eye(table.shape[1])
    moments, priors, unseen = table[fitted].T @ targets, targets.mean(0), table[held].T.copy()

    def fitness(point: Point) -> float:
        if not (chosen := point > 0.5).any():
            return 1
        used = np.flatnonzero(np.tile(chosen, statistics))
        weights = np.linalg.solve(gram[used][:, used], moments[used])
        error = np.mean((unseen[used].T @ weights + priors).argmax(1) != labels[held])
        return float(_ERROR_WEIGHT * error + (1 - _ERROR_WEIGHT) * chosen.mean())

    steps = []
    for step in islice(coati_search(fitness, channels, agents, rng), iterations):
        steps.append(step)
        if len(steps) > _PATIENCE and steps[-1 - _PATIENCE][1] - step[1] < _TOLERANCE:
            break
    return steps[-1][0] > 0.5
