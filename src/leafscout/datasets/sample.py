"""One labelled photo."""

from dataclasses import dataclass
from typing import Literal

type Split = Literal["train", "val", "test"]

# How the name starts of a group that was found by comparing photos.
FOUND_GROUP = "found-"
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
    # Of the file's bytes, once the photo is known to be readable.
    digest: str = ""


def group_key(sample: Sample) -> tuple[str, str]:
    """Two data sets may use one name for different groups, but a found group can span both."""
    if not sample.group:
        return "", sample.path
    return "" if sample.group.startswith(FOUND_GROUP) else sample.source, sample.group
