import csv
import os
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import encoded, save, scene
from PIL import ExifTags, Image, ImageCms, ImageOps

from leafscout.errors import UnreadablePhotoError
from leafscout.photos.decode import read_photo
from leafscout.photos.find import find_photos

KINDS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF")


def distance(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


def test_real_files_match_their_expected_metadata(data):
    with (data / "formats" / "expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert rows
    for row in rows:
        photo = read_photo(data / "formats" / row["path"], min_side=224)
        assert (photo.width, photo.height) == (int(row["width"]), int(row["height"])), row
        assert (photo.image.width > photo.image.height) == (photo.width > photo.height), row
        assert (photo.capture.taken_at or "") == row["taken_at"], row
        for axis in ("latitude", "longitude"):
            expected = pytest.approx(float(row[axis]), abs=1e-5) if row[axis] else None
            assert getattr(photo.capture, axis) == expected, row


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(kind, orientation):
    stored = scene()
    exif = stored.getexif()
    exif[ExifTags.Base.Orientation] = orientation
    stored.info["exif"] = exif.tobytes()
    upright = ImageOps.exif_transpose(stored)
    photo = read_photo(encoded(stored, kind, exif=exif.tobytes()))
    assert (photo.width, photo.height) == upright.size
    assert distance(photo.image, upright) < 8


@pytest.mark.parametrize(
    "content",
    [
        lambda image: encoded(image, progressive=True),
        lambda image: encoded(image.convert("CMYK")),
        lambda image: encoded(image, "MPO", save_all=True, append_images=[scene(1)]),
        lambda image: encoded(image.quantize(), "PNG"),
        lambda image: encoded(image.convert("RGBA"), "PNG"),
        lambda image: encoded(image, icc_profile=b"not a profile"),
        lambda image: np.asarray(image) / 255,
        lambda image: np.asarray(image).astype(np.uint16) * 257,
    ],
)
def test_other_encodings_give_the_same_picture(content):
    assert distance(read_photo(content(scene())).image, scene()) < 8


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_not_clipped(kind):
    grey = scene().convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert distance(read_photo(encoded(deep, kind)).image, grey.convert("RGB")) == 0


def test_transparent_pixels_show_white():
    hidden = Image.new("RGBA", (8, 8), (200, 0, 0, 0))
    assert read_photo(encoded(hidden, "PNG")).image.getpixel((0, 0)) == (255, 255, 255)


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    content = encoded(Image.new("RGB", (8, 8), (200, 90, 10)), "PNG", icc_profile=swapped)
    assert read_photo(content).image.getpixel((0, 0)) == pytest.approx((10, 90, 200), abs=2)


@given(st.floats(-89, 89), st.floats(1, 179), st.sampled_from("EW"))
def test_position_and_time_are_read(latitude, longitude, side):
    def sexagesimal(degrees):
        minutes, seconds = divmod(round(abs(degrees) * 3600, 2), 60)
        return (*divmod(minutes, 60), round(seconds, 2))

    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2026:07:04 09:05:00"}
    exif[ExifTags.IFD.GPSInfo] = dict(
        enumerate(("NS"[latitude < 0], sexagesimal(latitude), side, sexagesimal(longitude)), 1)
    )
    capture = read_photo(encoded(Image.new("RGB", (8, 8)), exif=exif)).capture
    assert capture.taken_at == "2026-07-04T09:05:00"
    assert capture.latitude == pytest.approx(latitude, abs=1e-5)
    assert capture.longitude == pytest.approx(longitude * (-1 if side == "W" else 1), abs=1e-5)


def test_a_large_photo_is_reduced_but_reports_its_full_size():
    photo = read_photo(encoded(Image.new("L", (16320, 12240), 90)), min_side=224)
    assert (photo.width, photo.height) == (16320, 12240)
    assert 224 <= photo.image.height < 448


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    png = encoded(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(UnreadablePhotoError, match="limit of 250 megapixels"):
        read_photo(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"hello", "not an image")])
def test_the_cause_is_named(content, cause):
    with pytest.raises(UnreadablePhotoError, match=cause):
        read_photo(content)


@pytest.mark.parametrize("kind", KINDS)
def test_half_a_file_is_called_truncated(kind):
    whole = encoded(scene(), kind)
    with pytest.raises(UnreadablePhotoError, match="truncated"):
        read_photo(whole[: len(whole) // 2], min_side=32)


def test_a_pipe_is_refused_rather_than_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(UnreadablePhotoError, match="not a regular file"):
        read_photo(tmp_path / "pipe.jpg")


def test_folders_are_searched_and_clutter_is_skipped(tmp_path):
    photos = ["a.JPG", "plot/b.jpeg", "plot/deep/c.Png"]
    for name in [*photos, ".hidden.jpg", "plot/._b.jpeg", "__MACOSX/a.jpg", ".cache/d.jpg"]:
        save(scene(), tmp_path / name, format="JPEG")
    (tmp_path / "a.xmp").write_text("side-car")
    (tmp_path / "plot" / "loop").symlink_to(tmp_path)
    assert list(find_photos([tmp_path])) == [str(tmp_path / name) for name in photos]
