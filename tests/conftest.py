import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from makers import colour_dataset

import leafscout.cli  # Importing the package turns ONNX Runtime's telemetry off.

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real photos in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def colours(tmp_path_factory):
    return colour_dataset(tmp_path_factory.mktemp("data") / "colours")


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process, which spares each test the import of torch."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["leafscout", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            leafscout.cli.main()
        out, err = capsys.readouterr()
        assert (stop.value.code or 0) == status, err
        return subprocess.CompletedProcess(arguments, status, out, err)

    return run
