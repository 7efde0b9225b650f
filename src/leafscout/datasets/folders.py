"""The layouts `<label>/photo` and `<split>/<label>/photo`."""

from pathlib import Path

from leafscout.datasets.sample import SPLIT_SPELLINGS, Sample
from leafscout.errors import LeafscoutError
from leafscout.photos.find import find_photos


def read_folders(root: Path, source: str) -> list[Sample]:
    samples = []
    for path in find_photos([root]):
        folders = Path(path).relative_to(root).parts[:-1]
        split = SPLIT_SPELLINGS.get(folders[0].lower()) if folders else None
        # A photo outside every class folder has no label.
        if labels := folders[1:] if split else folders:
            samples.append(Sample(path, labels[0], source, split=split))
    if any(sample.split for sample in samples):
        strays = sorted({sample.label for sample in samples if not sample.split})
        if strays:
            raise LeafscoutError(
                f"{root} has split folders and also {', '.join(strays)}: "
                "move those into a split, or out of the data folder"
            )
    return samples
