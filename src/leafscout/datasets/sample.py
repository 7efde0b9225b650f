"""One labelled photo."""

from dataclasses import dataclass
from typing import Literal

type Split = Literal["train", "val", "test"]

SPLITS: tuple[Split, ...] = ("train", "val", "test")
SPLIT_SPELLINGS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True, slots=True)
class Sample:
    """`group` joins shots of one leaf; `source` is the name of the data folder.

    `group` and `split` are None where the folder does not give them.
    """

    path: str
    label: str
    source: str
    group: str | None = None
    split: Split | None = None
