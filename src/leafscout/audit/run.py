"""Audit a data set."""

from collections import Counter
from collections.abc import Sequence

from leafscout.audit.findings import Duplicates, Entry, Findings
from leafscout.audit.probes import background_accuracy, likely_wrong_labels
from leafscout.datasets.copies import Link, find_links, join, regroup
from leafscout.datasets.fingerprints import take_fingerprints
from leafscout.datasets.sample import SPLITS, Sample
from leafscout.datasets.verify import verify


def audit(listed: Sequence[Sample]) -> Findings:
    samples, unreadable = verify(listed)
    prints = take_fingerprints(samples)
    links = find_links(samples, prints)
    duplicates = _duplicates(samples, links)
    grouped = regroup(samples, links)
    classes: dict[str, Counter[str]] = {}
    for sample in samples:
        classes.setdefault(sample.label, Counter())[sample.split or "unsplit"] += 1
    sizes = [counts.total() for counts in classes.values()]
    return Findings(
        n=len(samples),
        duplicates_across_splits=sum(map(_leaked, duplicates)),
        conflicting_labels=sum(one.conflicting_labels for one in duplicates),
        background_accuracy=background_accuracy(grouped, prints),
        chance_accuracy=max(sizes) / len(samples),
        imbalance=max(sizes) / min(sizes),
        classes={label: dict(counts) for label, counts in sorted(classes.items())},
        duplicates=duplicates,
        likely_wrong_labels=likely_wrong_labels(grouped, prints),
        unreadable=unreadable,
    )


def _duplicates(samples: Sequence[Sample], links: Sequence[Link]) -> list[Duplicates]:
    """The most harmful first."""
    kinds: dict[int, set[str]] = {}
    for link in links:
        kinds.setdefault(link.first, set()).add(link.kind)
    found = [
        Duplicates(
            kinds=sorted({kind for index in members for kind in kinds.get(index, ())}),
            across_splits=len({samples[index].split for index in members} - {None}) > 1,
            conflicting_labels=len({samples[index].label for index in members}) > 1,
            photos=[Entry.of(samples[index]) for index in members],
        )
        for members in join(len(samples), ((link.first, link.second) for link in links))
        if len(members) > 1
    ]
    return sorted(found, key=lambda one: (not one.across_splits, not one.conflicting_labels))


def _leaked(duplicates: Duplicates) -> int:
    """How many of the photos have a copy in an earlier split."""
    counts = Counter(photo.split for photo in duplicates.photos)
    return sum([counts[split] for split in SPLITS if counts[split]][1:])
