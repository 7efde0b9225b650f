"""Generated leaves whose boxes and lesion areas are known, and their annotation files."""

import json

import numpy as np
import onnx
from makers import fixed_model, save, scene
from onnx import helper, numpy_helper
from PIL import Image, ImageChops, ImageDraw, ImageFilter

COLOURS = {"green": (40, 190, 40), "red": (210, 40, 40)}
SOIL = (105, 80, 60)


def blobs(seed, size=(96, 80)):
    """One or two ovals on grey, and each one's colour and box in pixels."""
    rng = np.random.default_rng(seed)
    image, boxes = Image.new("RGB", size, (110, 110, 120)), []
    for half in rng.permutation(2)[: 1 + seed % 2]:
        left = (half + rng.uniform(0.05, 0.25)) * size[0] / 2
        right = (half + rng.uniform(0.75, 0.95)) * size[0] / 2
        top, bottom = rng.uniform((0.05, 0.6), (0.35, 0.95)) * size[1]
        label = str(rng.choice(list(COLOURS)))
        ImageDraw.Draw(image).ellipse((left, top, right, bottom), COLOURS[label])
        boxes.append((label, [round(edge) for edge in (left, top, right, bottom)]))
    return image, boxes


def voc(boxes, size, name="a.jpg"):
    objects = "".join(
        f"<object><name>{label}</name><bndbox><xmin>{left}</xmin><ymin>{top}</ymin>"
        f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>"
        for label, (left, top, right, bottom) in boxes
    )
    frame = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{name}</filename>{frame}{objects}</annotation>"


def coco(photos, size, ids=(0, 7), outlines=False):
    """`photos` maps each file name to its boxes."""
    numbers = dict(zip(COLOURS, ids, strict=True))
    content = {"images": [], "annotations": []}
    content["categories"] = [{"id": number, "name": name} for name, number in numbers.items()]
    turns = np.exp(1j * np.linspace(0, 2 * np.pi, 24))
    circle = (np.stack([turns.real, turns.imag], 1) + 1) / 2
    for number, (name, boxes) in enumerate(photos.items()):
        photo = {"id": 3 * number, "file_name": name, "width": size[0], "height": size[1]}
        content["images"].append(photo)
        for label, (x, y, right, bottom) in boxes:
            sides = [right - x, bottom - y]
            oval = [(circle * sides + (x, y)).ravel().tolist()] if outlines else []
            place = {"bbox": [x, y, *sides], "segmentation": oval}
            content["annotations"].append(
                {"image_id": 3 * number, "category_id": numbers[label]} | place
            )
    return json.dumps(content)


def blob_dataset(root, counts=(("train", 20), ("val", 6), ("test", 8))):
    seed = 0
    for split, count in counts:
        photos = {}
        for seed in range(seed + 1, seed + 1 + count):  # noqa: B020
            image, photos[f"{split}/{seed}.png"] = blobs(seed)
            save(image, root / split / f"{seed}.png")
        (root / f"{split}.json").write_text(coco(photos, image.size, outlines=True))
    return root


def drawn_leaf(seed, spots, *, behind=None, rim_only=False, side=400):
    """A veined, toothed leaflet with round lesions, its box, and the percent that they cover."""
    rng = np.random.default_rng(seed)
    along = np.linspace(-1, 1, 90)
    half = (1 - along**2) ** 0.8 * (1 - 0.25 * along) * (1 + 0.08 * np.sin(22 * along))
    turn = np.exp(1j * rng.uniform(0, 2 * np.pi))

    def place(points):
        points = np.asarray(points) * turn * 0.4 * side + (1 + 1j) * side / 2
        return [(point.real, point.imag) for point in points]

    edge = np.concatenate([along + 0.55j * half, (along - 0.55j * half)[::-1]])
    leaf, lesions = Image.new("L", (side, side)), Image.new("L", (side, side))
    ImageDraw.Draw(leaf).polygon(place(edge), 255)
    green = tuple(rng.integers((45, 105, 35), (85, 150, 70)).tolist())
    blade = Image.new("RGB", leaf.size, green)
    draw, pale = ImageDraw.Draw(blade), tuple(level + 25 for level in green)
    draw.line(place([-1, 1]), pale, 3)
    for start in np.linspace(-0.8, 0.6, 6):
        draw.line(place([start + 0.4 + 0.6j, start, start + 0.4 - 0.6j]), pale, 1)
    for point in rng.choice(edge, spots):
        ((x, y),) = place([point * (1 if rim_only else rng.uniform(0, 1) ** 0.5)])
        radius = rng.uniform(0.015, 0.06) * side
        ImageDraw.Draw(lesions).circle((x, y), radius, 255)
        draw.circle((x, y), radius, tuple(rng.integers((75, 50, 25), (120, 72, 45)).tolist()))
    grain = rng.normal(0, 5, (side, side, 1))
    blade = Image.fromarray((np.asarray(blade) + grain).clip(0, 255).astype(np.uint8))
    image = (behind or scene(seed, leaf.size, SOIL)).resize(leaf.size)
    image = image.filter(ImageFilter.GaussianBlur(2))
    image.paste(blade, mask=leaf.filter(ImageFilter.GaussianBlur(0.7)))
    affected = np.asarray(ImageChops.darker(leaf, lesions)).sum() / np.asarray(leaf).sum()
    return image, leaf.getbbox(), 100 * float(affected)


def with_outputs(path, outputs, **spec):
    """Add constant outputs, and fields of the spec, to a model file."""
    model = onnx.load(path)
    for name, values in outputs.items():
        tensor = numpy_helper.from_array(values[np.newaxis])
        model.graph.node.append(helper.make_node("Constant", [], [name], value=tensor))
        model.graph.output.append(helper.make_tensor_value_info(name, tensor.data_type, None))
    fields = json.loads(model.metadata_props[0].value) | spec
    helper.set_model_props(model, {"leafscout": json.dumps(fields)})
    onnx.save(model, path)
    return path


def fixed_finder(path, boxes, masks=None):
    """Finds the same boxes, in fractions of the frame, in every photo."""
    outputs = {
        "boxes": np.float32(boxes).reshape(-1, 4),
        "box_scores": np.linspace(0.9, 0.6, len(boxes), dtype=np.float32),
        "box_labels": np.zeros(len(boxes), np.int64),
    } | ({} if masks is None else {"masks": np.float32(masks)})
    return with_outputs(fixed_model(path, {"leaf": 1.0}), outputs, detection={"soft_nms": False})
