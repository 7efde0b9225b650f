"""Which views of which photos make up an epoch, and what each must teach."""

import math
import random
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from leafscout.datasets.known import source_facts
from leafscout.datasets.labels import about_tomatoes, shows_other_plant
from leafscout.datasets.sample import Sample
from leafscout.datasets.truth import has_doubtful_name, subject_of
from leafscout.diagnosis.spec import Subject
from leafscout.errors import LeafscoutError
from leafscout.methods.recipe import Recipe, Task
from leafscout.training.views import Kind, View

# Views that teach a subject and no condition. A field photo gives one for this many of its own.
_VIEWS_A_MADE_UP_ONE = 16
_MADE_UP: tuple[tuple[Kind, Subject], ...] = (
    ("far", Subject.TOO_FAR),
    ("leafless", Subject.NO_LEAF),
    ("spoiled", Subject.LEAF),
)


@dataclass(frozen=True, slots=True)
class Example:
    view: View
    subject: Subject
    # For each of the task's labels, whether it may be the true one.
    allowed: tuple[bool, ...]
    lab: bool = False

    @property
    def lab_leaf(self) -> bool:
        return self.lab and self.subject is Subject.LEAF


def find_task(samples: Sequence[Sample], recipe: Recipe) -> Task:
    """Without `refusal`, other crops and `not_a_leaf` are classes like any other."""
    tomato = about_tomatoes(s.label for s in samples) if recipe.tomato is None else recipe.tomato
    train = [sample for sample in samples if sample.split == "train"]
    if recipe.refusal:
        train = [s for s in train if subject_of(s, tomato=tomato) is Subject.LEAF]
    labels = {sample.label for sample in train if not has_doubtful_name(sample)}
    if len(labels) < 2:
        raise LeafscoutError(
            f"training needs two classes or more, and found {', '.join(labels) or 'none'}: "
            "use one folder of photos a class"
        )
    return Task(labels=tuple(sorted(labels)), tomato=tomato)


def plain_examples(samples: Iterable[Sample], recipe: Recipe, task: Task) -> list[Example]:
    return [_example(sample, 0, recipe, task) for sample in samples]


def epoch_examples(
    samples: Sequence[Sample], recipe: Recipe, task: Task, epoch: int
) -> Iterator[Example]:
    scenery = filter(_is_scenery, samples) if recipe.pasted else ()
    scenes = sorted(scenery, key=lambda sample: sample.digest)
    for sample in samples:
        if recipe.views:
            numbers = range(math.ceil(recipe.views * recipe.source_weights.get(sample.source, 1)))
        else:
            first = recipe.seed * 10**6 + epoch + 1
            numbers = range(first, first + 1)
        examples = [_example(sample, number, recipe, task) for number in numbers]
        if scenes and examples[0].lab_leaf:
            examples = [_maybe_pasted(example, scenes, recipe.pasted) for example in examples]
        yield from examples
        if recipe.refusal and examples[0].subject is Subject.LEAF:
            yield from _made_up(sample, numbers[::_VIEWS_A_MADE_UP_ONE], task)


def in_turn(examples: list[Example], share: float, epoch: int) -> list[Example]:
    """Lab leaves are so many and so easy that, all seen each epoch, they would set the priors."""
    if not any(example.subject is Subject.LEAF and not example.lab for example in examples):
        return examples
    return [
        example
        for example in examples
        if not example.lab_leaf
        or (zlib.crc32(example.view.key.encode()) / 2**32 + epoch * share) % 1 < share
    ]


def _is_scenery(sample: Sample) -> bool:
    """Outdoor foliage of another plant, with no lesion to contradict a pasted leaf's label."""
    sound = sample.label.endswith("healthy") or shows_other_plant(sample.label, tomato=False)
    outdoors = not source_facts(sample.source).lab
    return sound and outdoors and shows_other_plant(sample.label, tomato=True)


def _maybe_pasted(example: Example, scenes: Sequence[Sample], share: float) -> Example:
    view = example.view
    chance = random.Random(view.key)
    if chance.random() >= share:
        return example
    scene = chance.choice(scenes)
    behind = View(scene.path, scene.digest)
    return replace(example, view=replace(view, kind="pasted", behind=behind))


def _made_up(sample: Sample, numbers: range, task: Task) -> Iterator[Example]:
    for number in () if source_facts(sample.source).lab else numbers:
        kind, subject = _MADE_UP[(int(sample.digest, 16) + number) % len(_MADE_UP)]
        view = View(sample.path, sample.digest, number, kind)
        yield Example(view, subject, (False,) * len(task.labels))


def _example(sample: Sample, number: int, recipe: Recipe, task: Task) -> Example:
    subject = subject_of(sample, tomato=task.tomato) if recipe.refusal else Subject.LEAF
    name = sample.label if subject is Subject.LEAF else recipe.relatives.get(sample.label)
    doubtful = has_doubtful_name(sample)
    allowed = tuple(label != "healthy" if doubtful else label == name for label in task.labels)
    view = View(sample.path, sample.digest, number)
    return Example(view, subject, allowed, source_facts(sample.source).lab)
