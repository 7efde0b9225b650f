import http.client
import io
import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2
import numpy as np
import onnxruntime
import pytest
import segno
import uvicorn
from makers import encoded
from web_helpers import ADVISER, TINTS, app_in, blue_corner, client_in, photo, served, tint_model

import leafscout
from leafscout.parallel import core_count
from leafscout.web.batching import MAX_BATCH, SharedModel


def post(client, content, path="/api/diagnose", name="leaf.jpg", **options):
    return client.post(path, files={"photo": (name, content)}, **options)


@pytest.mark.parametrize("leaves", [False, True])
def test_the_api_gives_the_same_result_as_python(tmp_path, leaves):
    content = photo(taken="2026:06:01", position=(-12.5, 30.25))
    answer = post(client_in(tmp_path), content, params={"leaves": leaves}).json()
    expected = leafscout.load(tmp_path / "model.onnx").diagnose(content, leaves=leaves)
    assert answer == json.loads(expected.model_dump_json()) | {"path": "leaf.jpg"}
    assert (answer["label"], answer["latitude"]) == ("late_blight", -12.5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"some text", "not an image"), (photo()[:3000], "truncated")],
    ids=["empty", "text", "half"],
)
def test_a_bad_file_is_an_unreadable_result(tmp_path, content, cause):
    answer = post(client_in(tmp_path), content).json()
    assert answer["status"] == "unreadable"
    assert cause in answer["error"]


@pytest.mark.parametrize("kind", ["HEIF", "WEBP", "TIFF", "GIF"])
def test_the_page_gets_a_preview_and_a_heatmap_of_any_format(tmp_path, kind):
    shown = post(client_in(tmp_path), encoded(blue_corner(), kind), "/api/examine").json()
    assert shown["preview"].startswith("data:image/jpeg")
    assert np.unravel_index(np.argmax(shown["evidence"]), (4, 4)) == (0, 3)


def test_a_heatmap_can_be_asked_for_by_itself(tmp_path):
    client, content = client_in(tmp_path), encoded(blue_corner())
    expected = leafscout.load(tmp_path / "model.onnx").evidence(content)
    assert np.array(post(client, content, "/api/evidence").json()) == pytest.approx(
        expected, abs=0.01
    )
    assert post(client, b"no photo", "/api/evidence").status_code == 400


def test_diagnosing_stores_nothing(tmp_path):
    client = client_in(tmp_path)
    before = {file: file.read_bytes() for file in (tmp_path / "data").iterdir()}
    for path in ("/api/diagnose", "/api/examine"):
        assert post(client, photo(), path).status_code == 200
    assert {file: file.read_bytes() for file in (tmp_path / "data").iterdir()} == before


def test_a_missing_photo_is_named(tmp_path):
    answer = client_in(tmp_path).post("/api/diagnose", files={"image": photo()})
    assert (answer.status_code, answer.json()) == (422, {"detail": "body.photo: Field required"})


def test_the_docs_page_lists_every_route_and_loads_nothing(tmp_path):
    client = client_in(tmp_path)
    page = client.get("/docs").text
    assert all(path in page for path in client.get("/openapi.json").json()["paths"])
    assert "<script" not in page


def test_with_no_token_only_this_machines_own_names_are_answered(tmp_path):
    client = client_in(tmp_path)
    hosts = {"localhost:8000": 200, "127.0.0.1": 200, "[::1]:8000": 200, "other.invalid": 403}
    hosts |= {"odd_name!.invalid": 403, "[": 403}
    assert {host: client.get("/", headers={"Host": host}).status_code for host in hosts} == hosts


@contextmanager
def running(app):
    """Yields a function that starts an upload and holds back its body."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        address = listener.getsockname()

        def start_upload(header, value):
            connection = http.client.HTTPConnection(*address, timeout=20)
            connection.putrequest("POST", "/api/diagnose")
            connection.putheader("Content-Type", "multipart/form-data; boundary=b")
            connection.putheader(header, value)
            connection.endheaders()
            return closing(connection)

        try:
            with httpx2.Client(base_url=f"http://127.0.0.1:{address[1]}") as client:
                yield client, start_upload
        finally:
            server.should_exit = True
            thread.join()


def test_a_large_upload_is_refused_before_it_is_sent(tmp_path):
    with running(app_in(tmp_path, upload_bytes=10**6)) as (_, start_upload):
        with start_upload("Content-Length", 10**6 + 1) as upload:
            answer = upload.getresponse()
            assert (answer.status, "1 MB" in json.load(answer)["detail"]) == (413, True)
        with start_upload("Transfer-Encoding", "chunked") as upload:
            head = b'--b\r\nContent-Disposition: form-data; name="photo"; filename="a"\r\n\r\n'
            upload.send(b"%x\r\n%s\r\n" % (10**6 + len(head), head + bytes(10**6)))
            assert upload.getresponse().status == 413


def test_a_full_queue_refuses_until_a_stalled_upload_is_dropped(tmp_path):
    with running(app_in(tmp_path, queue_length=1, upload_seconds=2)) as (client, start_upload):
        content = photo()
        assert post(client, content).status_code == 200
        with start_upload("Content-Length", 1000) as stalled:
            assert client.get("/").status_code == 200
            refused = post(client, content)
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
            assert stalled.getresponse().status == 408
        assert post(client, content).status_code == 200


def test_photos_that_wait_share_a_batch_and_each_gets_its_own_answer(tmp_path, monkeypatch):
    model = SharedModel(tint_model(tmp_path / "model.onnx"))
    kinds = list(TINTS)
    photos = [photo(kinds[seed % 4], seed) for seed in range(core_count() + MAX_BATCH)]
    alone = [model.diagnose(content).candidates for content in photos]
    run, sizes = onnxruntime.InferenceSession.run, []

    def slow_run(session, names, inputs):
        sizes.append(len(inputs["pixels"]))
        threading.Event().wait(0.3)
        return run(session, names, inputs)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", slow_run)
    with ThreadPoolExecutor(model.threads) as pool:
        assert [result.candidates for result in pool.map(model.diagnose, photos)] == alone
    assert sum(sizes) == len(photos)
    assert max(sizes) > 1


def test_the_local_network_gets_a_qr_code_and_needs_the_token(tmp_path):
    options = ("--host", "0.0.0.0", "--model", tint_model(tmp_path / "model.onnx"))
    with served(tmp_path, *options) as server, httpx2.Client(base_url=server.url) as client:
        link = server.printed.split("Page:")[1].split()[0]
        segno.make_qr(link).terminal(code := io.StringIO(), compact=True)
        assert code.getvalue() in server.printed
        keys = {"wrong": 401, server.token: 200, server.adviser: 200}
        for key, status in keys.items():
            headers = {"Authorization": f"Bearer {key}"}
            assert post(client, photo(), headers=headers).status_code == status
        assert post(client, photo()).status_code == 401
        grower = {"Authorization": f"Bearer {server.token}"}
        assert client.get("/api/review", headers=grower).status_code == 401
    with served(tmp_path, *options, "--new-keys") as renewed:
        assert not {renewed.token, renewed.adviser} & {server.token, server.adviser}


def test_a_port_in_use_is_a_plain_error(cli, tmp_path):
    model = tint_model(tmp_path / "model.onnx")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        options = ("--port", taken.getsockname()[1], "--data-dir", tmp_path, "--model", model)
        assert "--port" in cli("serve", *options, status=2).stderr


SCHEMATHESIS = """
seed = 0
headers = { Authorization = "Bearer adviser-key", X-Grower-Key = "%s" }
generation = { max-examples = 10, database = "none" }
phases.stateful.enabled = false
# No generated bytes are a photo, so a case or a heatmap is rightly refused with 400.
checks.positive_data_acceptance.expected-statuses = ["2xx", 400, 404]

[[operations]]
include-path-regex = "^/api/cases"
# A grower's key is the client's own choice, so a made-up one is rightly accepted.
checks.ignored_auth.enabled = false
"""


def test_the_api_keeps_to_its_openapi_document(tmp_path):
    (tmp_path / "schemathesis.toml").write_text(SCHEMATHESIS % (key := "g" * 32))
    with running(app_in(tmp_path, access="token")) as (client, _):
        for seed in range(3):
            post(client, photo(seed=seed), "/api/cases", headers=ADVISER | {"X-Grower-Key": key})
        command = [Path(sys.executable).with_name("st"), "run", f"{client.base_url}/openapi.json"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Tested: 10" in run.stdout
