"""Photos a second here, and on a real Dask scheduler with two worker processes on loopback.

Usage: uv run --all-extras benchmarks/cluster_rate.py MODEL PHOTOS COUNT
"""

import os
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import leafscout
from leafscout.cluster.dispatch import connect
from leafscout.photos.find import find_photos

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cluster_helpers import dask_cluster

name, count = sys.argv[1], int(sys.argv[3])
paths = list(islice(cycle(find_photos([sys.argv[2]])), count))


def timed(label, diagnose):
    list(diagnose(paths[:32]))
    start = time.perf_counter()
    results = list(diagnose(paths))
    print(f"{label}  {count / (time.perf_counter() - start):.1f} photos/s")
    return results


here = timed("here   ", leafscout.load(name).diagnose_many)
with (
    tempfile.TemporaryDirectory() as folder,
    dask_cluster(Path(folder), os.environ) as cluster,
    connect(cluster.address, name, None, leaves=False) as workers,
):
    assert timed("cluster", workers.diagnose) == here
