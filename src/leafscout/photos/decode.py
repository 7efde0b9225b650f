"""Decode a photo to upright sRGB, no larger than the caller needs."""

import io
import os
import stat
import threading
from contextlib import nullcontext
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from leafscout.errors import MISSING, UnreadablePhotoError
from leafscout.photos.colour import to_eight_bits, to_srgb
from leafscout.photos.exif import Capture, read_capture, read_orientation

type PhotoSource = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]

MAX_PIXELS = 250_000_000
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"
_FORMATS = ("JPEG", "PNG", "AVIF", "HEIF", "WEBP", "TIFF", "BMP", "GIF")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# A huge photo can need over a gigabyte while it decodes, so those take turns.
_HUGE_PIXELS = 60_000_000
_huge_decode = threading.Lock()
_BLOCK_BYTES = 2**20

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True, slots=True)
class Photo:
    """`image` is upright sRGB and may be reduced; `width` and `height` are of the full size."""

    image: Image.Image
    width: int
    height: int
    capture: Capture


def read_photo(source: PhotoSource, min_side: int | None = None) -> Photo:
    """Decode `source`, reduced while both sides stay at least `min_side` pixels.

    An array is (height, width) or (height, width, 3 or 4) in RGB(A) order: uint8, uint16, or
    floats from 0 to 1. Raises `UnreadablePhotoError` with the cause.
    """
    if not isinstance(source, str | os.PathLike | bytes | Image.Image | np.ndarray):
        kind = type(source).__name__
        raise TypeError(f"a photo is a path, bytes, a PIL image or an array, not {kind}")
    try:
        if isinstance(source, np.ndarray):
            source = _from_array(source)
        if isinstance(source, Image.Image):
            return _decode(source, min_side, ours=False)
        with _open(source) as file:
            return _decode(_identify(file), min_side, ours=True)
    except UnreadablePhotoError:
        raise
    except Exception as error:  # Each decoder has its own error types for damaged data.
        raise UnreadablePhotoError(_cause(error)) from error


def _open(source: str | os.PathLike[str] | bytes) -> IO[bytes]:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    mode = os.stat(source).st_mode
    if stat.S_ISDIR(mode):
        os.scandir(source).close()  # Raises the reason if the folder cannot be listed.
        raise UnreadablePhotoError("this is a folder, not a photo")
    if not stat.S_ISREG(mode):  # Opening a pipe would wait for ever.
        raise UnreadablePhotoError("this is not a regular file")
    return open(source, "rb")


def _identify(file: IO[bytes]) -> Image.Image:
    start = file.read(12)
    if not start:
        raise UnreadablePhotoError("the file is empty")
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        if start.startswith((b"\xff\xd8", b"\x89PNG", b"II*\0", b"MM\0*")) or start[8:] in {
            b"WEBP",
            b"heic",
            b"avif",
        }:
            raise UnreadablePhotoError("the photo is truncated or damaged") from None
        raise UnreadablePhotoError(
            "not an image in a supported format (JPEG, HEIC, AVIF, WebP, PNG, TIFF, BMP, GIF)"
        ) from None


def _decode(image: Image.Image, min_side: int | None, *, ours: bool) -> Photo:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise UnreadablePhotoError(f"the photo is {width} x {height} pixels, {_TOO_LARGE}")
    if not width * height:
        raise UnreadablePhotoError("the photo is empty")
    with _huge_decode if width * height > _HUGE_PIXELS else nullcontext():
        if min_side and ours:  # Drafting changes the object, so never a caller's.
            image.draft(None, (min_side, min_side))
            # After each block, a thread must wait its turn to run Python again.
            image.decodermaxblock = _BLOCK_BYTES  # type: ignore[attr-defined]
        capture = read_capture(image)
        image.load()
        # After loading, because the TIFF reader applies the orientation itself and clears it.
        orientation = read_orientation(image)
        icc_profile = image.info.get("icc_profile")
        image = to_eight_bits(image)
        if min_side and (factor := min(image.size) // min_side) > 1:
            image = image.reduce(factor)
    image = to_srgb(image, icc_profile)
    if orientation in _UPRIGHT:
        image = image.transpose(_UPRIGHT[orientation])
    if orientation in {5, 6, 7, 8}:
        width, height = height, width
    return Photo(image, width, height, capture)


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in {3, 4})):
        raise UnreadablePhotoError(f"an array must be (height, width, RGB), not {array.shape}")
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    elif array.dtype.kind == "f" and 0 <= array.min() <= array.max() <= 1:
        array = (array * 255).round().astype(np.uint8)
    elif array.dtype != np.uint8:
        raise UnreadablePhotoError(
            f"an array must be uint8, uint16 or floats from 0 to 1; this {array.dtype} one is not"
        )
    return Image.fromarray(array)


def _cause(error: Exception) -> str:
    match error:
        case FileNotFoundError():
            return MISSING
        case OSError(strerror=str(reason)):
            return f"cannot be read: {reason.lower()}"
        case Image.DecompressionBombError() | Image.DecompressionBombWarning():
            return f"the photo is {_TOO_LARGE}"
        case MemoryError():
            return "not enough memory to decode the photo"
        case _:
            return f"the photo is truncated or damaged ({' '.join(str(error).split())})"
