"""Decisions as ordered tables, so that the browser app can be handed them as data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

type Comparison = tuple[str, Literal["<", ">"], float]


@dataclass(frozen=True, slots=True)
class Rule[T]:
    """Applies when every comparison of a named figure with its bound holds."""

    outcome: T
    when: tuple[Comparison, ...]


def rule[T](outcome: T, *when: Comparison) -> Rule[T]:
    return Rule(outcome, when)


def first_outcome[T](rules: Iterable[Rule[T]], figures: Mapping[str, float]) -> T:
    """The last rule must always apply. A figure that is NaN meets no bound."""
    return next(
        one.outcome
        for one in rules
        if all(
            figures[name] < bound if sign == "<" else figures[name] > bound
            for name, sign, bound in one.when
        )
    )
