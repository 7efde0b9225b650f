import json
import os
import signal
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import pytest

pytest.importorskip("distributed")

from cluster_helpers import dask_cluster, guarded, running, s3_server, wait_for
from makers import TINTS, colour_model, free_port, save, scene
from pyarrow import parquet


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    """40 photos, of which one is empty, in a folder and in a bucket, and a cluster."""
    root = tmp_path_factory.mktemp("farm")
    for number in range(40):
        tint = list(TINTS.values())[number % 3]
        save(scene(number, tint=tint), root / "plot" / f"row {number % 2}" / f"{number}[a].JPG")
    (root / "plot" / "row 0" / "2[a].JPG").write_bytes(b"")
    save(scene(), root / "plot" / ".thumbnails" / "0.jpg")
    colour_model(root / "model.onnx")
    (elsewhere := root / "elsewhere").mkdir()
    with s3_server() as (store, keys):
        for file in root.glob("plot/*/*"):
            store.pipe_file(f"farm/{file.relative_to(root)}", file.read_bytes())
        environment = guarded(elsewhere, **keys)
        with dask_cluster(elsewhere, environment) as cluster:
            yield SimpleNamespace(root=root, environment=environment, **vars(cluster))


def command(*arguments):
    return ["leafscout", "diagnose", "--model", "model.onnx", *map(str, arguments)]


def diagnose(farm, *arguments, status=1):
    done = subprocess.run(
        [sys.executable, "-m", *command(*arguments)],
        cwd=farm.root,
        env=farm.environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


@pytest.fixture(scope="module")
def expected(farm):
    rows = diagnose(farm, "plot", "gone.jpg", "--format", "jsonl").stdout
    assert rows.count("\n") == 41
    return rows


def test_workers_give_the_local_results(farm, expected):
    done = diagnose(farm, "plot", "gone.jpg", "--format", "jsonl", "--cluster", farm.address)
    assert (done.stdout, done.stderr) == (expected, "")


def test_a_local_cluster_reads_s3_and_stays_on_loopback(farm, expected):
    open(farm.environment["STRAYS"], "w").close()
    paths = ["s3://farm/plot/", "s3://farm/gone.jpg"]
    done = diagnose(farm, *paths, "--format", "jsonl", "--cluster", "local")
    assert (done.stdout.replace("s3://farm/", ""), done.stderr) == (expected, "")
    assert not os.path.getsize(farm.environment["STRAYS"])


def test_parquet_holds_the_same_values_with_types(cli, farm, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(farm.root)
    odd = save(scene(), tmp_path / os.fsdecode(b"caf\xe9.jpg"))
    cli(*command("plot", "gone.jpg", odd, "--out", tmp_path / "all.parquet")[1:], status=1)
    *rows, last = parquet.read_table(tmp_path / "all.parquet").to_pylist()
    names = ("path", "status", "label", "confidence", "candidates", "width", "leaves", "error")
    assert [[row[name] for name in names] for row in rows] == [
        [row[name] for name in names] for row in map(json.loads, expected.splitlines())
    ]
    assert "caf" in last["path"]


def test_no_photo_is_lost_with_a_worker_or_the_scheduler(farm, tmp_path):
    whole = diagnose(farm, "plot", "--format", "jsonl").stdout * 40
    options = {"cwd": farm.root, "env": farm.environment, "stderr": subprocess.PIPE}
    with dask_cluster(tmp_path, farm.environment) as cluster:
        arguments = command(*["plot"] * 40, "--format", "jsonl", "--cluster", cluster.address)
        # The job cannot end before its results are read, so each kill falls within it.
        with running(*arguments, stdout=subprocess.PIPE, text=True, **options) as job:
            first = job.stdout.readline()
            cluster.workers[0].kill()
            assert first + job.stdout.read() == whole
        with running(*arguments, stdout=subprocess.PIPE, text=True, **options) as job:
            first = job.stdout.readline()
            cluster.scheduler.kill()
            assert whole.startswith(first + job.stdout.read())
            assert job.wait() == 2
            assert job.stderr.read().startswith("Error: lost the scheduler")


def test_a_photo_that_kills_workers_is_unreadable_and_stops_no_other(farm, tmp_path):
    for name in ("a", "deadly", "z"):
        save(scene(), tmp_path / "plot" / f"{name}.jpg")
    environment = guarded(tmp_path, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0")
    with (tmp_path / "sitecustomize.py").open("a") as file:
        file.write("sys.addaudithook(lambda e, a: e == 'open' and ")
        file.write("str(a[0]).endswith('deadly.jpg') and os._exit(1))")
    poisoned = SimpleNamespace(root=farm.root, environment=environment)
    done = diagnose(poisoned, tmp_path / "plot", "--format", "json", "--cluster", "local")
    errors = [row["error"] for row in json.loads(done.stdout)]
    assert errors == [None, "reading it stopped several workers", None]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_job_resumes_with_nothing_lost_or_repeated(farm, tmp_path, stop):
    for number in range(30):
        (tmp_path / "many" / str(number)).mkdir(parents=True)
        (tmp_path / "many" / str(number) / "plot").symlink_to(farm.root / "plot")
    arguments = [tmp_path / "many", "--out", out := tmp_path / "out.jsonl", "--resume"]
    # A shell's background job, as the tests may be, hands on its deafness to Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"cwd": farm.root, "stderr": subprocess.PIPE, "preexec_fn": listen}
    with running(*command(*arguments), **options) as job:
        wait_for(lambda: out.exists() and out.stat().st_size)
        job.send_signal(stop)
        assert not job.stderr.read().strip()
        assert job.wait() in {130, -signal.SIGKILL}
    diagnose(farm, *arguments, "--cluster", farm.address)
    assert out.read_text() == diagnose(farm, tmp_path / "many", "--format", "jsonl").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["s3://farm/plot"], "need --cluster"),
        (["plot", "--out", "s3://farm/out.jsonl"], "not to S3"),
        (["plot", "--format", "parquet"], "--out"),
        (["plot", "--cluster", "local", "--same-plant"], "neither"),
        (["plot", "--cluster", "pigeon://loft"], "no Dask scheduler"),
    ],
)
def test_wrong_usage_names_the_cause(cli, farm, monkeypatch, arguments, cause):
    monkeypatch.chdir(farm.root)
    assert cause in cli(*command(*arguments)[1:], status=2).stderr


def test_a_store_that_does_not_answer_marks_no_photo_unreadable(farm):
    closed = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}", "AWS_MAX_ATTEMPTS": "1"}
    cut_off = SimpleNamespace(root=farm.root, environment=farm.environment | closed)
    done = diagnose(cut_off, "s3://farm/plot", "--cluster", farm.address, status=2)
    assert (done.stdout, "cannot read s3://farm/plot" in done.stderr) == ("", True)
