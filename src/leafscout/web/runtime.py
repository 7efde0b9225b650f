"""onnxruntime-web, which is too large to ship: the one thing that `leafscout site` downloads."""

import base64
import hashlib
import io
import os
import re
import tarfile
import urllib.request
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_cache_path

from leafscout.errors import LeafscoutError
from leafscout.files import write_whole
from leafscout.progress import note

VERSION = "1.31.1"
PACKAGE = f"onnxruntime-web@{VERSION}"
ARCHIVE = f"onnxruntime-web-{VERSION}.tgz"
# The package's `dist.integrity` on npm.
_SHA512 = "5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7VsPdSQeS7NmuZPXrQ73k82URw=="
_MAX_BYTES = 50 * 10**6
_DEFAULT_REGISTRY = "https://registry.npmjs.org"
_WANTED = {
    # As .js, because many hosts serve .mjs with a type that browsers will not run.
    "package/dist/ort.wasm.bundle.min.mjs": "onnxruntime.js",
    "package/dist/ort-wasm-simd-threaded.wasm": "onnxruntime.wasm",
}
_BY_HAND = f"Get it with `npm pack {PACKAGE}`, and pass --runtime {ARCHIVE}"


def runtime_files(copy: Path | None) -> dict[str, bytes]:
    archive = copy.read_bytes() if copy else _cached_or_downloaded()
    if not _is_genuine(archive):
        raise LeafscoutError(f"{copy} is not {PACKAGE}: its checksum differs. {_BY_HAND}")
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r|gz") as package:
        return {
            _WANTED[member.name]: file.read()
            for member in package
            if member.name in _WANTED and (file := package.extractfile(member))
        }


def npm_registry() -> str:
    """As npm finds it: the environment, then the .npmrc here, then the user's."""
    settings = {name.lower(): value for name, value in os.environ.items()}
    if chosen := settings.get("npm_config_registry"):
        return chosen
    for file in (
        Path(".npmrc"),
        Path(settings.get("npm_config_userconfig") or Path.home() / ".npmrc"),
    ):
        text = file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
        if lines := re.findall(r"""^\s*registry\s*=\s*["']?([^\s"']+)""", text, re.MULTILINE):
            return str(os.path.expandvars(lines[-1]))
    return _DEFAULT_REGISTRY


def _is_genuine(archive: bytes) -> bool:
    return hashlib.sha512(archive).digest() == base64.b64decode(_SHA512)


def _cached_or_downloaded() -> bytes:
    cached = user_cache_path("leafscout", appauthor=False) / ARCHIVE
    if cached.is_file() and _is_genuine(archive := cached.read_bytes()):
        return archive
    archive = _download(npm_registry())
    cached.parent.mkdir(parents=True, exist_ok=True)
    write_whole(cached, archive)
    return archive


def _download(registry: str) -> bytes:
    try:
        address = urlsplit(registry)
        if address.scheme not in {"http", "https"} or address.username:
            raise ValueError("the npm registry must be an http(s) address with no login")
        note(f"Downloading {PACKAGE} from {address.netloc}, once")
        url = f"{registry.rstrip('/')}/onnxruntime-web/-/{ARCHIVE}"
        with urllib.request.urlopen(url, timeout=60) as response:
            archive: bytes = response.read(_MAX_BYTES)
        if not _is_genuine(archive):
            raise ValueError("what arrived has the wrong checksum")
    except (OSError, HTTPException, ValueError) as error:
        raise LeafscoutError(f"cannot download {PACKAGE} ({error}). {_BY_HAND}") from None
    return archive
