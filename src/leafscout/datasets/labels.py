"""What a class name means, however it is spelt."""

import re
from collections.abc import Iterable
from functools import cache

from leafscout.advice.facts import conditions

_NO_LEAF = {"notaleaf", "noleaf", "notleaf", "background", "backgroundwithoutleaves"}
_OTHER_PLANT = {"otherplant", "otherplants", "othercrop", "othercrops"}
# The crops that public sets mix with tomato.
_OTHER_CROPS = (
    *("apple", "bell_pepper", "blueberry", "cherry", "corn", "grape", "orange", "peach"),
    *("pepper", "potato", "raspberry", "soyabean", "soybean", "squash", "strawberry"),
    *("bean", "blackgram", "cashew", "cassava", "chilli", "coffee"),
)


def plain_name(name: str) -> str:
    """Lower case, with one underscore between words."""
    return re.sub(r"[\s_\-,()]+", "_", name.casefold()).strip("_") or name


@cache
def tomato_label(name: str) -> str | None:
    """The standard label for a spelling such as `Tomato___Late_blight`, if it is one."""
    letters = plain_name(name).replace("_", "").replace("tomato", "")
    for spelling in (letters, letters.removeprefix("leaf"), letters.removesuffix("leaf")):
        for label, condition in conditions().items():
            if spelling in (label.replace("_", ""), *condition.spellings):
                return label
    return None


def shows_no_leaf(name: str) -> bool:
    return plain_name(name).replace("_", "") in _NO_LEAF


def shows_other_plant(name: str, *, tomato: bool) -> bool:
    name = plain_name(name)
    if name.replace("_", "") in _OTHER_PLANT:
        return True
    return tomato and any(f"{name}_".startswith(f"{crop}_") for crop in _OTHER_CROPS)


def about_tomatoes(names: Iterable[str]) -> bool:
    """Whether most of the classes that name a problem, other crops' aside, name a tomato's."""
    problems = [
        tomato_label(name) is not None or "tomato" in name.casefold()
        for name in set(names)
        if tomato_label(name) != "healthy"
        and not shows_no_leaf(name)
        and not shows_other_plant(name, tomato=True)
    ]
    return 2 * sum(problems) > len(problems)


def standard_label(name: str, *, tomato: bool) -> str:
    return (tomato and tomato_label(name)) or plain_name(name)
