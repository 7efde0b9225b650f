"""Read single files from a git repository, without downloading the rest of it."""

import os
import subprocess
from collections.abc import Mapping
from itertools import batched
from pathlib import Path

from leafscout.errors import LeafscoutError
from leafscout.files import write_whole
from leafscout.progress import track

_FILES_A_REQUEST = 200


class Remote:
    """`clone` holds what has arrived so far, so a stopped download goes on from there."""

    def __init__(self, url: str, clone: Path) -> None:
        self._url, self._clone = url, clone
        if not clone.exists():
            partial = clone.with_suffix(f".{os.getpid()}")
            options = ("--bare", "--depth=1", "--filter=blob:none")
            self._git("clone", *options, "--", url, os.fspath(partial), inside=False)
            partial.rename(clone)

    def files(self) -> dict[str, str]:
        """Each path with its blob id."""
        rows = self._git("ls-tree", "-r", "-z", "HEAD").decode(errors="replace").split("\0")
        return {
            path: head.split()[2] for head, _, path in (r.partition("\t") for r in rows) if path
        }

    def download(self, blobs: Mapping[Path, str]) -> None:
        missing = [file for file in blobs if not file.exists()]
        requests = list(batched(missing, _FILES_A_REQUEST, strict=False))
        for files in track(requests, "Downloading", len(requests)):
            wanted = (blobs[file] for file in files)
            self._git("fetch", "--no-tags", "--filter=blob:none", "origin", *wanted)
            for file in files:
                file.parent.mkdir(parents=True, exist_ok=True)
                write_whole(file, self._git("cat-file", "blob", blobs[file]))

    def _git(self, *arguments: str, inside: bool = True) -> bytes:
        place = ["--git-dir", os.fspath(self._clone)] if inside else []
        # With no commits on offer, the server cannot take the wanted blobs for ones that we have.
        command = ["git", *place, "-c", "fetch.negotiationAlgorithm=noop", *arguments]
        result = subprocess.run(command, capture_output=True, check=False)
        if result.returncode:
            reason = " ".join(result.stderr.decode(errors="replace").split())
            raise LeafscoutError(f"cannot download {self._url} ({reason}). Run again to go on")
        return result.stdout
