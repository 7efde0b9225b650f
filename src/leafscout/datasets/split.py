"""Grouped, stratified splits: shots of one leaf always stay together."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from leafscout.datasets.sample import Sample, Split, group_key
from leafscout.progress import note


def deal[Part](
    samples: Sequence[Sample], shares: Mapping[Part, float], seed: int = 0
) -> list[Part]:
    """Give each sample a part. Whole groups go, largest first, where their class is most short.

    Unlike scikit-learn's splitters this takes unequal shares, and classes of one group.
    """
    groups: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for index, sample in enumerate(samples):
        groups[group_key(sample)].append(index)
    members = list(groups.values())
    shuffled = (members[index] for index in np.random.default_rng(seed).permutation(len(members)))
    held: dict[Part, Counter[str]] = {part: Counter() for part in shares}
    parts: dict[int, Part] = {}
    for group in sorted(shuffled, key=len, reverse=True):
        labels = [samples[index].label for index in group]
        # Some of the group is counted in, so that a class of one group goes to the largest part.
        loads = {
            part: (
                sum(held[part][label] + len(labels) / 4 for label in labels) / share,
                held[part].total(),
            )
            for part, share in shares.items()
        }
        chosen = min(loads, key=loads.__getitem__)
        held[chosen].update(labels)
        parts |= dict.fromkeys(group, chosen)
    return [parts[index] for index in range(len(samples))]


def split_samples(
    samples: Sequence[Sample], shares: Mapping[Split, float], seed: int = 0
) -> list[Sample]:
    grouped = with_groups(samples)
    parts = deal(grouped, {part: share for part, share in shares.items() if share}, seed)
    return [replace(sample, split=part) for sample, part in zip(grouped, parts, strict=True)]


def with_groups(samples: Sequence[Sample]) -> list[Sample]:
    """Where photos have no groups, copies and shots of one leaf are found and joined."""
    if all(sample.group for sample in samples):
        return list(samples)
    from leafscout.datasets.copies import group_copies

    return group_copies(samples)


def complete_splits(samples: Sequence[Sample]) -> list[Sample]:
    """Keep the given splits. Photos with none are all for training, and lend some to `val`.

    No `test` part is held back, because nobody would see its score: `leafscout split` makes one.
    """
    unsplit = [sample for sample in samples if not sample.split]
    if not any(sample.split == "val" for sample in samples):
        unsplit += [sample for sample in samples if sample.split == "train"]
    if not unsplit:
        return list(samples)
    dealt = {sample.path: sample for sample in split_samples(unsplit, {"train": 0.8, "val": 0.2})}
    count = sum(sample.split == "val" for sample in dealt.values())
    note(f"Set {count} of {len(dealt)} photos aside for validation, keeping copies together")
    return [dealt.get(sample.path, sample) for sample in samples]
