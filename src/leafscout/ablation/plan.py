"""From a recipe's name and the tables asked for, to a checked recipe for each row."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafscout.errors import LeafscoutError
from leafscout.methods.adclr import ablations as adclr
from leafscout.methods.ca_cssae import ablations as ca_cssae
from leafscout.methods.dccam_mrnet import ablations as dccam_mrnet
from leafscout.methods.ldamnet import ablations as ldamnet
from leafscout.methods.recipe import Recipe
from leafscout.methods.registry import find_recipe
from leafscout.methods.tables import Settings, Table

PAPERS = {
    "ldamnet": ldamnet.ABLATIONS,
    "dccam-mrnet": dccam_mrnet.ABLATIONS,
    "ca-cssae": ca_cssae.ABLATIONS,
    "adclr": adclr.ABLATIONS,
}
_BASELINES = ("resnet18.a1_in1k", "mobilenetv2_100.ra_in1k")


@dataclass(frozen=True, slots=True)
class Plan:
    rows: dict[str, Recipe]
    folds: int | None


def plan_tables(
    paper: str, names: Sequence[str], given: Settings, baselines: Sequence[str], *, reduced: bool
) -> dict[str, Plan]:
    """A row's own change wins over `given`, which wins over the reduced settings."""
    if paper not in PAPERS:
        raise LeafscoutError(f"{paper} has no ablation tables: use {', '.join(PAPERS)}")
    ablations = PAPERS[paper]
    tables = {"whole": Table({paper: {}}), "baselines": Table({paper: {}})} | ablations.tables
    if unknown := [name for name in names if name not in tables]:
        raise LeafscoutError(f"{paper} has no table {unknown[0]}. It has: {', '.join(tables)}")
    plans = {}
    for name in [*(names or ablations.tables), *(["baselines"] if baselines else [])]:
        table = tables[name]
        shared = (ablations.reduced | table.reduced if reduced else {}) | given
        rows = {label: find_recipe(paper, shared | row) for label, row in table.rows.items()}
        if name == "baselines":
            budget = rows[paper].model_dump(include=set(Recipe.model_fields))
            rows |= {model: find_recipe(model, budget) for model in baselines or _BASELINES}
        plans[name] = Plan(rows, table.folds)
    return plans
