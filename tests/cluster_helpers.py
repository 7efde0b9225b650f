"""A real Dask scheduler, workers and S3 server, all on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from distributed import Client

# Loaded by each child process: it notes and refuses any address that is not this machine's.
GUARD = """
import os, sys
def guard(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        if isinstance(arguments[1], tuple) and arguments[1][0] not in ("127.0.0.1", "::1"):
            open(os.environ["STRAYS"], "a").write(f"{event} {arguments[1]}\\n")
            raise OSError("not on loopback")
sys.addaudithook(guard)
"""


def guarded(folder, **more):
    (folder / "sitecustomize.py").write_text(GUARD)
    (strays := folder / "strays").touch()
    return os.environ | {"PYTHONPATH": str(folder), "STRAYS": str(strays)} | more


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def dask_cluster(folder, environment, workers=2):
    """The workers have no nanny, so a killed one stays dead."""
    file = folder / "scheduler.json"
    options = {"env": environment, "cwd": folder, "stderr": subprocess.DEVNULL}
    common = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            running("dask", "scheduler", "--port", 0, *common, **options)
        )
        command = ["dask", "worker", "--nthreads", 1, "--no-nanny", *common]
        started = [stack.enter_context(running(*command, **options)) for _ in range(workers)]
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with Client(address) as client:
            client.wait_for_workers(workers, timeout=120)
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=started)


@contextmanager
def s3_server():
    """Gives a bucket `farm`, and the environment that leads to it."""
    from moto.server import ThreadedMotoServer
    from s3fs import S3FileSystem

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        store = S3FileSystem(endpoint_url=url, key="test", secret="test", skip_instance_cache=True)
        store.mkdir("farm")
        keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
        yield store, keys | {"AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true"}
    finally:
        server.stop()
