"""What is known to be true of a labelled photo."""

from collections.abc import Iterable

from leafscout.datasets.known import source_facts
from leafscout.datasets.labels import shows_no_leaf, shows_other_plant
from leafscout.datasets.sample import Sample
from leafscout.diagnosis.spec import ModelSpec, Subject


def subject_of(sample: Sample, *, tomato: bool) -> Subject:
    if shows_no_leaf(sample.label):
        return Subject.NO_LEAF
    return Subject.OTHER_PLANT if shows_other_plant(sample.label, tomato=tomato) else Subject.LEAF


def must_refuse(sample: Sample, spec: ModelSpec) -> bool:
    known = sample.label in spec.labels
    return not known and subject_of(sample, tomato=spec.tomato) is not Subject.LEAF


def has_doubtful_name(sample: Sample) -> bool:
    return source_facts(sample.source).doubtful_names and sample.label != "healthy"


def prefer_field(samples: Iterable[Sample]) -> list[Sample]:
    """Leave out the lab photos, unless there are no others."""
    samples = list(samples)
    return [sample for sample in samples if not source_facts(sample.source).lab] or samples
