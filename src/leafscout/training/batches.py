"""Examples as batches of tensors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset, Sampler, get_worker_info

from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.methods.classifier import Classifier, Tensors
from leafscout.parallel import core_count, map_ordered
from leafscout.training import team
from leafscout.training.cache import EncodingCache
from leafscout.training.examples import Example


@dataclass
class ExampleReader(Dataset[Tensors]):
    """Gives `inputs` from the cache where there is one, and otherwise `pixels`."""

    preprocessing: Preprocessing
    cache: EncodingCache | None = None
    # A teacher's outputs, by the key of the view. A tensor would cost each worker an open file.
    lessons: dict[str, dict[str, NDArray[np.float32]]] = field(default_factory=dict)

    def __getitems__(self, examples: Sequence[Example]) -> list[Tensors]:
        """A batch's photos are decoded on all cores, unless worker processes already share them."""
        threads = 1 if get_worker_info() else None
        return list(map_ordered(self.__getitem__, examples, threads))

    def __getitem__(self, example: Example) -> Tensors:
        view = example.view
        return {
            "allowed": torch.tensor(example.allowed),
            "subject": torch.tensor(int(example.subject)),
            **{name: torch.tensor(row) for name, row in self.lessons.get(view.key, {}).items()},
            **(
                {"inputs": self.cache[view]}
                if self.cache
                else {"pixels": torch.tensor(view.pixels(self.preprocessing))}
            ),
        }


class EpochSampler(Sampler[list[Example]]):
    """Shuffled batches that depend only on the seed and the epoch, so a resumed run is exact."""

    def __init__(self, plan: Callable[[int], list[Example]], batch_size: int, seed: int) -> None:
        self._plan, self._seed, self._epoch = plan, seed, 0
        self._batches = max(len(plan(0)) // batch_size, 1)
        # Lightning tells a batch sampler's `sampler` which epoch starts.
        self.sampler = self

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __len__(self) -> int:
        return self._batches

    def __iter__(self) -> Iterator[list[Example]]:
        examples = self._plan(self._epoch)
        order = np.random.default_rng([self._seed, self._epoch]).permutation(len(examples))
        for batch in np.array_split(order, self._batches):
            yield [examples[index] for index in batch[team.own_share()]]


def load_batches(
    reader: ExampleReader, batches: EpochSampler | Sequence[Sequence[Example]]
) -> DataLoader[Tensors]:
    # Workers pay only while a GPU does the arithmetic.
    spare_cores = max(core_count() // team.on_this_machine() - 1, 0)
    workers = min(spare_cores, 16) if torch.cuda.is_available() else 0
    return DataLoader(
        reader,
        batch_sampler=batches,  # type: ignore[arg-type]
        num_workers=workers,
        pin_memory=workers > 0,
        generator=torch.Generator(),  # Else each pass would draw from dropout's stream.
    )


def open_reader(
    network: Classifier, preprocessing: Preprocessing, examples: Iterable[Example], root: Path
) -> ExampleReader:
    """Fills the cache in `root` first, if the network is one that uses it."""
    if not network.cache_encoder:
        return ExampleReader(preprocessing)
    cache = EncodingCache(root, network.encoder, preprocessing)
    cache.fill(network.encoder, [example.view for example in examples][team.own_share()])
    team.meet()
    return ExampleReader(preprocessing, cache)
