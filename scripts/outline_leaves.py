"""Model-label leaf outlines with SAM 2.1 (Apache-2.0), for the leaf finder to learn from.

    uv run --extra train --with transformers scripts/outline_leaves.py DATA OUT SPLIT... [--boxed]

OUT becomes a data set: links to DATA's photos, and boxes-<split>.json with polygons. With --boxed
the leaves are those of DATA/boxes-<split>.json. Otherwise each photo has one, boxed by its outline.
"""

import argparse
import json
import os
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from transformers import Sam2Config, Sam2Model

from leafscout.datasets.read import read_datasets

SAM = "facebook/sam2.1-hiera-tiny"
SMALLEST_BOX = 40
LOWEST_SCORE = 0.7


def load_sam(size):
    """At a fraction of its own 1024 px, which is enough for photos this small."""
    config = Sam2Config.from_pretrained(SAM)
    config.prompt_encoder_config.image_size = size
    config.vision_config.backbone_feature_sizes = [[size // step] * 2 for step in (4, 8, 16)]
    return Sam2Model.from_pretrained(SAM, config=config, use_kernels=False).eval()


@torch.inference_mode()
def segment(sam, image, **prompts):
    """For each prompt, SAM's masks at the photo's size and how good it thinks each is."""
    size = sam.config.prompt_encoder_config.image_size
    pixels = np.float32(image.resize((size, size), Image.Resampling.BICUBIC)) / 255
    pixels = (pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    for name in prompts.keys() & {"input_boxes", "input_points"}:
        corners = np.float32(prompts[name])
        scaled = (corners.reshape(-1, 2) * size / image.size).reshape(corners.shape)
        prompts[name] = torch.tensor(scaled).float()[None]
    answer = sam(torch.tensor(pixels).permute(2, 0, 1)[None].float(), **prompts)
    logits = torch.nn.functional.interpolate(
        answer.pred_masks[0].float(), image.size[::-1], mode="bicubic"
    )
    return (logits > 0).numpy(), answer.iou_scores[0].float().numpy()


def largest_outline(mask):
    outlines, _ = cv2.findContours(np.uint8(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return max(outlines, key=cv2.contourArea, default=None)


def central_leaf(sam, image, *, plain):
    """Prompted with points: on a plain background, the yellow-green ones, else the middle."""
    points = (0.5 + np.array([(0, 0), (0, -0.1), (0, 0.1)])) * image.size
    if plain:
        lab = cv2.cvtColor(cv2.GaussianBlur(np.asarray(image), (0, 0), 2), cv2.COLOR_RGB2LAB)
        tint = cv2.subtract(cv2.add(lab[..., 2], 64), lab[..., 1] // 2)
        rough = cv2.threshold(tint, 0, 1, cv2.THRESH_OTSU)[1]
        depth = cv2.distanceTransform(np.pad(rough, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        points = []
        for _ in range(4):
            y, x = np.unravel_index(depth.argmax(), depth.shape)
            points.append((x, y))
            cv2.circle(depth, (int(x), int(y)), image.width // 6, 0, -1)
            if depth.max() < 5:
                break
    labels = torch.ones((1, 1, len(points)), dtype=torch.int)
    masks, scores = segment(sam, image, input_points=[points], input_labels=labels)
    # The largest mask that SAM believes in is the whole leaf, with its dead parts.
    areas = masks[0].mean((1, 2))
    fit = (scores[0] > scores.max() - 0.1) & (areas < 0.85)
    best = np.argmax(areas * fit)
    return masks[0, best], scores[0, best] * fit[best]


def outline(sam, image, boxes, *, plain):
    """The `bbox`, `segmentation` and `score` of each leaf."""
    if boxes is None:
        found = [(None, *central_leaf(sam, image, plain=plain))]
    elif boxes := [box for box in boxes if min(box[2:]) >= SMALLEST_BOX]:
        corners = [(x, y, x + w, y + h) for x, y, w, h in boxes]
        masks, scores = segment(sam, image, input_boxes=corners, multimask_output=False)
        found = zip(boxes, masks[:, 0], scores[:, 0], strict=True)
    else:
        found = []
    return [
        {
            "bbox": box or cv2.boundingRect(edge),
            "segmentation": [(cv2.approxPolyDP(edge, 0.7, True).ravel() + 0.5).tolist()],
            "score": round(float(score), 2),
        }
        for box, mask, score in found
        if (edge := largest_outline(mask)) is not None and len(edge) > 8
    ]


def annotations(given, outlined):
    """`given` is a photo's own annotations, or None. An outline that SAM doubts is left off."""
    sure = {tuple(a["bbox"]): a["segmentation"] for a in outlined if a["score"] >= LOWEST_SCORE}
    leaves = outlined if given is None else given
    return [leaf | {"segmentation": sure.get(tuple(leaf["bbox"]), [])} for leaf in leaves]


def label_split(data, split, find, *, boxed, every):
    """`find` takes a photo's name and its boxes, and gives what `outline` does."""
    if boxed:
        coco = json.loads((data / f"boxes-{split}.json").read_text())
        own, coco["annotations"] = coco["annotations"], []
        for photo in coco["images"]:
            given = [leaf for leaf in own if leaf["image_id"] == photo["id"]]
            found = find(photo["file_name"], [leaf["bbox"] for leaf in given])
            coco["annotations"] += annotations(given, found)
        return coco
    samples = [sample for sample in read_datasets([data]) if sample.split == split][::every]
    labels = sorted({sample.label for sample in samples})
    categories = [{"id": number, "name": label} for number, label in enumerate(labels)]
    coco = {"images": [], "annotations": [], "categories": categories}
    for number, sample in enumerate(samples):
        name = os.path.relpath(sample.path, data)
        ids = {"image_id": number, "category_id": labels.index(sample.label)}
        if found := annotations(None, find(name, None)):
            coco["images"].append({"id": number, "file_name": name})
            coco["annotations"] += [ids | leaf for leaf in found]
    return coco


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("splits", nargs="+")
    parser.add_argument("--boxed", action="store_true")
    parser.add_argument("--plain", action="store_true", help="the backgrounds are plain")
    parser.add_argument("--size", type=int, default=352)
    parser.add_argument("--every", type=int, default=1, help="take every nth photo")
    options = parser.parse_args()
    sam, data, out = load_sam(options.size), options.data.resolve(), options.out

    def find(name, boxes):
        return outline(sam, Image.open(data / name).convert("RGB"), boxes, plain=options.plain)

    out.mkdir(parents=True)
    for name in ("manifest.csv", *options.splits):
        (out / name).symlink_to(data / name)
    for split in options.splits:
        coco = label_split(data, split, find, boxed=options.boxed, every=options.every)
        (out / f"boxes-{split}.json").write_text(json.dumps(coco, separators=(",", ":")))


if __name__ == "__main__":
    main()
