"""Score severity on generated leaves, on healthy photos, and against MC-UNet's lesion outlines.

    uv run --extra train --with transformers benchmarks/severity.py DATA [--mc-unet Dataset/]

MC-UNet outlines lesions but not leaves, so SAM gives the leaf's area, apart from the leaf finder.
"""

import argparse
import csv
import json
import re
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import leafscout
from leafscout.diagnosis.leaves import choose_leaves
from leafscout.photos.find import find_photos

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "scripts")]


def concordance(pairs):
    """Lin's coefficient: 1 only when the two agree, and not merely rise together."""
    true, found = np.transpose(pairs)
    spread = true.var() + found.var() + (true.mean() - found.mean()) ** 2
    return 2 * np.cov(true, found, bias=True)[0, 1] / spread


def report(name, truths, results):
    pairs = np.array([(t, r) for t, r in zip(truths, results, strict=True) if r is not None])
    line = f"{name}: measured {len(pairs)} of {len(truths)}"
    if pairs[:, 0].any():
        draws = np.random.default_rng(0).choice(pairs, (1000, len(pairs)))
        low, high = np.quantile([concordance(draw) for draw in draws], (0.025, 0.975))
        errors = pairs[:, 1] - pairs[:, 0]
        line += f", concordance {concordance(pairs):.3f} ({low:.3f} to {high:.3f})"
        print(f"{line}, mean error {np.abs(errors).mean():.1f} points, bias {errors.mean():+.1f}")
    else:
        print(f"{line}, mean {pairs[:, 1].mean():.2f}%, {(pairs[:, 1] < 2).mean():.0%} under 2%")


def finder_severity(finder, image):
    """With no classifier in between, which rightly takes many drawings for no tomato leaf."""
    boxes = choose_leaves(finder.find(image), finder.rules.found_from)
    outline = boxes and finder.outline(image, boxes[0].xyxy)
    return outline.severity if outline else None


def generated(finder):
    from leaf_makers import drawn_leaf
    from makers import scene

    for name, spots, rim_only in (("anywhere", 60, False), ("edge", 40, True), ("none", 0, False)):
        leaves = [
            drawn_leaf(
                seed,
                seed * spots // 60,
                behind=scene(seed, tint=(50, 80, 45)) if seed % 2 else None,
                rim_only=rim_only,
            )
            for seed in range(60)
        ]
        results = [finder_severity(finder, image) for image, _, _ in leaves]
        report(f"generated, lesions {name}", [percent for *_, percent in leaves], results)


def mc_unet_photos(folder, data):
    """Without the turned copies, and without any photo that a model here was trained on."""
    with (data / "plantvillage" / "full.csv").open() as rows:
        ours = {Path(path).stem for path in find_photos([data / "plantvillage" / "train"])}
        seen = {
            Path(r["original_name"]).stem for r in csv.DictReader(rows) if r["blob"][:10] in ours
        }
    for photo in sorted((folder / "Images").iterdir()):
        labels = folder / "Labels" / f"{photo.stem}.json"
        if (
            labels.exists()
            and photo.stem not in seen
            and not re.search("_(flip|new|\\d+deg)", photo.stem)
        ):
            yield photo, json.loads(labels.read_text())["shapes"]


def mc_unet_truth(photos):
    from outline_leaves import load_sam, outline

    sam = load_sam(352)
    for photo, shapes in photos:
        image = Image.open(photo).convert("RGB")
        leaf, lesions = Image.new("1", image.size), Image.new("1", image.size)
        (found,) = outline(sam, image, None, plain=True)
        ImageDraw.Draw(leaf).polygon(found["segmentation"][0], 1)
        for shape in shapes:
            ImageDraw.Draw(lesions).polygon([tuple(point) for point in shape["points"]], 1)
        yield 100 * np.sum(lesions) / np.logical_or(leaf, lesions).sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mc-unet", type=Path)
    parser.add_argument("--every", type=int, default=2, help="take every nth MC-UNet photo")
    parser.add_argument("--model", default="field")
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    model = leafscout.load(options.model)

    def severities(photos):
        return [result.severity for result in model.diagnose_many(photos, leaves=True)]

    generated(model.finder)
    for source in ("plantvillage", "sylhet", "taiwan", "tom2024", "plantdoc"):
        results = severities(options.data / source / options.split / "healthy")
        report(f"healthy, {source}", [0] * len(results), results)
    if options.mc_unet:
        photos = list(mc_unet_photos(options.mc_unet, options.data))[:: options.every]
        report("MC-UNet", list(mc_unet_truth(photos)), severities(photo for photo, _ in photos))


if __name__ == "__main__":
    main()
