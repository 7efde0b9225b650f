"""What a researcher would write with timm alone. Prints the seconds taken.

Usage: timm_loop.py diagnose FOLDER, or timm_loop.py train DATA MODEL EPOCHS
"""

import sys
import time
from pathlib import Path

import timm
import torch
from PIL import Image
from timm.data import create_dataset, create_loader, create_transform


@torch.inference_mode()
def diagnose(folder: str) -> float:
    """The layers that `field` runs, without its heads."""
    convnet = timm.create_model("convnext_tiny", features_only=True, out_indices=[2]).eval()
    transformer = timm.create_model("vit_small_patch14_dinov2", img_size=224).eval()
    transform, files = create_transform(224, crop_pct=1), sorted(Path(folder).iterdir())

    def run(batch: list[Path]) -> None:
        pixels = torch.stack([transform(Image.open(file).convert("RGB")) for file in batch])
        convnet(pixels), transformer(pixels)

    run(files[:1])
    start = time.perf_counter()
    for first in range(0, len(files), 4):
        run(files[first : first + 4])
    return time.perf_counter() - start


def train(data: str, name: str, epochs: str) -> float:
    """The last epoch's seconds, with the augmentation that leafscout calls `expand`."""
    dataset = create_dataset("", f"{data}/train", search_split=False)
    loader = create_loader(
        dataset,
        224,
        32,
        is_training=True,
        scale=(0.7, 1),
        color_jitter=(0.25, 0, 0),
        device=torch.device("cpu"),
    )
    model = timm.create_model(name, num_classes=len(dataset.reader.class_to_idx))
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(int(epochs)):
        start = time.perf_counter()
        for pixels, labels in loader:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(pixels), labels).backward()
            optimizer.step()
    # The loader drops the last, short batch.
    return (time.perf_counter() - start) * len(dataset) / (32 * len(loader))


if __name__ == "__main__":
    print({"diagnose": diagnose, "train": train}[sys.argv[1]](*sys.argv[2:]))
