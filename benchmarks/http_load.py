"""The server's rate with 8 clients against the folder rate, its memory, and its refusals.

python benchmarks/http_load.py MODEL PHOTOS REQUESTS
"""

import http.client
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlsplit

import psutil

import leafscout
from leafscout.photos.find import find_photos

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from web_helpers import served

CLIENTS = 8
HEAD = b'--edge\r\nContent-Disposition: form-data; name="photo"; filename="a.jpg"\r\n\r\n'

name, count = sys.argv[1], int(sys.argv[3])
paths = list(islice(cycle(find_photos([sys.argv[2]])), count))
bodies = {path: HEAD + Path(path).read_bytes() + b"\r\n--edge--\r\n" for path in set(paths)}


def client(port, photos, **headers):
    """The status and the seconds of each request. Lean, since it shares the server's cores."""
    connection, answers = http.client.HTTPConnection("127.0.0.1", port), []
    headers["Content-Type"] = "multipart/form-data; boundary=edge"
    for path in photos:
        start = time.perf_counter()
        connection.request("POST", "/api/diagnose", bodies.get(path), headers)
        (response := connection.getresponse()).read()
        answers.append((response.status, time.perf_counter() - start))
    return answers


def crowd(port, clients, photos):
    with ThreadPoolExecutor(clients) as pool:
        shares = pool.map(lambda first: client(port, photos[first::clients]), range(clients))
        return [answer for share in shares for answer in share]


model = leafscout.load(name)
model.diagnose(paths[0])
start = time.perf_counter()
sum(1 for _ in model.diagnose_many(paths))
print(f"folder    {count / (time.perf_counter() - start):.1f} photos/s")
with tempfile.TemporaryDirectory() as data, served(data, "--model", name) as server:
    port, process = urlsplit(server.url).port, psutil.Process(server.process.pid)
    client(port, paths[:2])
    for _ in range(3):
        start = time.perf_counter()
        assert {status for status, _ in crowd(port, CLIENTS, paths)} == {200}
        rate = count / (time.perf_counter() - start)
        print(f"HTTP      {rate:.1f} photos/s, {process.memory_info().rss / 1e6:.0f} MB")
    refused = [wait for status, wait in crowd(port, 64, (paths * 64)[:64]) if status == 503]
    wait = f"{1000 * statistics.median(refused):.0f} ms" if refused else "no time"
    print(f"64 at once: {len(refused)} got 503 in {wait}, {process.memory_info().rss / 1e6:.0f} MB")
    ((status, wait),) = client(port, [None], **{"Content-Length": str(10**9)})
    print(f"1 GB announced: {status} in {1000 * wait:.0f} ms")
