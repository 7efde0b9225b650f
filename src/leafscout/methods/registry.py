"""The recipes by name. Listing them imports no torch."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from leafscout.errors import LeafscoutError
from leafscout.methods.adclr.recipe import AdclrRecipe
from leafscout.methods.baseline.recipe import BaselineRecipe
from leafscout.methods.ca_cssae.recipe import CssaeRecipe
from leafscout.methods.cornernet.recipe import CornerNetRecipe, DenseNet77Recipe
from leafscout.methods.dccam_mrnet.recipe import DccamRecipe
from leafscout.methods.fast.recipe import FastRecipe
from leafscout.methods.field.recipe import FieldRecipe
from leafscout.methods.ldamnet.recipe import LdamnetRecipe
from leafscout.methods.leaf_finder.recipe import LeafFinderRecipe
from leafscout.methods.recipe import Recipe

RECIPES: dict[str, type[Recipe]] = {
    "field": FieldRecipe,
    "fast": FastRecipe,
    "ldamnet": LdamnetRecipe,
    "dccam-mrnet": DccamRecipe,
    "ca-cssae": CssaeRecipe,
    "adclr": AdclrRecipe,
    "leaf-finder": LeafFinderRecipe,
    "densenet77-cornernet": CornerNetRecipe,
    "densenet77": DenseNet77Recipe,
}


def find_recipe(name: str, settings: Mapping[str, Any] | None = None) -> Recipe:
    """Any name that is not a recipe's is taken for a timm model's."""
    name = name.lower() if name.lower() in RECIPES else name
    kind = RECIPES.get(name, BaselineRecipe)
    try:
        return kind.model_validate({**(settings or {}), "name": name})
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            raise LeafscoutError(f"the settings of {name} disagree: {cause}") from None
        setting = problem["loc"][0]
        if problem["type"] == "extra_forbidden":
            known = ", ".join(sorted(kind.model_fields.keys() - {"name"}))
            raise LeafscoutError(f"{name} has no setting {setting}. It has: {known}") from None
        raise LeafscoutError(f"the setting {setting} is wrong: {cause}") from None
