import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import pytest
from web_helpers import ADVISER, MARKUP, client_in, photo, served, tint_model

from leafscout import LeafscoutError
from leafscout.datasets.read import read_datasets
from leafscout.photos.decode import read_photo
from leafscout.web.cases.schema import MIGRATIONS, migrate
from leafscout.web.cases.store import FILE_NAME, CaseStore

ANA, BEN = ({"X-Grower-Key": letter * 32} for letter in "ab")


@pytest.fixture
def client(tmp_path):
    return client_in(tmp_path)


def send(client, content, grower=ANA, status=201, **words):
    answer = client.post("/api/cases", files={"photo": content}, data=words, headers=grower)
    assert answer.status_code == status, answer.text
    return answer.json()


def review(client, case, label, note="", headers=ADVISER):
    answer = {"label": label, "note": note}
    return client.put(f"/api/review/{case['id']}", json=answer, headers=headers)


def listed(client, path, headers, **query):
    return client.get(path, headers=headers, params=query).json()["cases"]


def test_the_grower_gets_the_correction_with_its_own_advice(client):
    case = send(client, photo("healthy"), note=f"{MARKUP} '; -- पत्ती", place="Top field")
    assert listed(client, "/api/review", ADVISER) == [case]
    assert case["note"] == f"{MARKUP} '; -- पत्ती"
    review(client, case, "leaf_mold")
    review(client, case, "mosaic_virus", "Wash your hands")
    (answered,) = listed(client, "/api/cases", ANA)
    assert (answered["review"]["label"], answered["review"]["note"]) == (
        "mosaic_virus",
        "Wash your hands",
    )
    assert answered["review"]["advice"]["conditions"][0]["label"] == "mosaic_virus"
    assert listed(client, "/api/review", ADVISER) == []
    assert listed(client, "/api/review", ADVISER, state="reviewed") == [answered]


def test_the_queue_is_most_urgent_first_then_least_sure(client):
    kinds = ("healthy", "early_blight", "torn", "late_blight")
    numbers = {send(client, photo(kind))["id"]: kind for kind in kinds}
    queue = [numbers[case["id"]] for case in listed(client, "/api/review", ADVISER)]
    assert queue == ["late_blight", "torn", "early_blight", "healthy"]


def test_a_grower_reaches_only_their_own_cases_and_cannot_review(client):
    case = send(client, photo())
    own = f"/api/cases/{case['id']}"
    assert client.get(f"{own}/photo", headers=ANA).headers["Content-Type"] == "image/jpeg"
    assert listed(client, "/api/cases", BEN) == []
    assert client.get(f"{own}/photo", headers=BEN).status_code == 404
    assert client.delete(own, headers=BEN).status_code == 404
    for headers in ({}, {"X-Grower-Key": "short"}):
        assert client.get("/api/cases", headers=headers).status_code == 401
    for headers in (ANA, {"Authorization": f"Bearer {'a' * 32}"}):
        assert review(client, case, "healthy", headers=headers).status_code == 401
        for path in ("/api/review", f"/api/review/{case['id']}/photo"):
            assert client.get(path, headers=headers).status_code == 401
    assert listed(client, "/api/cases", ANA) == [case]


def test_bad_cases_and_answers_are_refused(client):
    assert "not an image" in send(client, b"text", status=400)["detail"]
    assert "note" in send(client, photo(), status=422, note="x" * 2001)["detail"]
    assert listed(client, "/api/review", ADVISER) == []
    assert review(client, send(client, photo()), "no_such_label").status_code == 422
    assert review(client, {"id": 99}, "healthy").status_code == 404


def test_sending_again_after_a_lost_reply_makes_no_second_case(client):
    first = send(client, photo(), note="spots")
    assert send(client, photo()) == first
    assert send(client, photo(), BEN)["id"] != first["id"]


def test_the_number_of_waiting_cases_is_limited(tmp_path):
    client = client_in(tmp_path, waiting_cases=1)
    first = send(client, photo(seed=1))
    assert "already waiting" in send(client, photo(seed=2), status=507)["detail"]
    review(client, first, "healthy")
    send(client, photo(seed=2))


def test_a_withdrawn_case_leaves_no_trace_in_the_file(client, tmp_path):
    case, file = send(client, photo(), note="private words"), tmp_path / "data" / FILE_NAME
    traces = (b"private words", photo()[-200:])
    assert all(trace in file.read_bytes() for trace in traces)
    assert client.delete(f"/api/cases/{case['id']}", headers=ANA).status_code == 204
    assert not any(trace in file.read_bytes() for trace in traces)
    assert file.stat().st_mode & 0o077 == 0


def test_every_acknowledged_case_survives_a_kill(tmp_path):
    options = ("--model", tint_model(tmp_path / "model.onnx"))
    acknowledged = {}
    with served(tmp_path, *options) as server, httpx2.Client(base_url=server.url) as client:

        def send_until_killed(seed):
            try:
                case = send(client, photo(seed=seed))
            except httpx2.TransportError:
                return
            acknowledged[case["id"]] = photo(seed=seed)
            if len(acknowledged) >= 5:
                server.process.kill()

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(send_until_killed, range(16)))
    assert 5 <= len(acknowledged) < 16
    with served(tmp_path, *options) as again, httpx2.Client(base_url=again.url) as client:
        assert again.adviser == server.adviser
        assert {case["id"] for case in listed(client, "/api/cases", ANA)} >= acknowledged.keys()
    store = CaseStore(tmp_path)
    assert {number: store.photo(number, "original") for number in acknowledged} == acknowledged


def test_reviewed_cases_export_as_a_data_set_without_positions(client, cli, tmp_path):
    export = ("cases", "export", tmp_path / "set", "--data-dir", tmp_path / "data")
    assert "no case" in cli(*export, status=2).stderr
    answers = [(ANA, "leaf_mold"), (ANA, "healthy"), (BEN, "healthy"), (BEN, "cannot_tell")]
    for seed, (grower, label) in enumerate(answers):
        review(client, send(client, photo(seed=seed, position=(10, 20)), grower), label)
    send(client, photo(seed=9))
    cli(*export)
    samples = read_datasets([tmp_path / "set"])
    assert [sample.label for sample in samples] == ["leaf_mold", "healthy", "healthy"]
    assert samples[0].group == samples[1].group != samples[2].group
    for exported in (read_photo(sample.path) for sample in samples):
        assert (exported.width, exported.capture.latitude) == (320, None)
    assert "in use" in cli(*export, status=2).stderr


def database_in(folder):
    return closing(sqlite3.connect(folder / FILE_NAME, autocommit=True))


def test_a_store_of_the_first_version_is_upgraded_with_its_cases(client, tmp_path):
    case = send(client, photo(), note="kept")
    (old := tmp_path / "old" / "data").mkdir(parents=True)
    with database_in(old) as database:
        migrate(database, MIGRATIONS[:1])
        database.execute("ATTACH ? AS new", (str(tmp_path / "data" / FILE_NAME),))
        for table in ("cases", "photos"):
            database.execute(f"INSERT INTO main.{table} SELECT * FROM new.{table}")
    upgraded = client_in(tmp_path / "old")
    assert listed(upgraded, "/api/cases", ANA) == [case]
    assert review(upgraded, case, "healthy").status_code == 200


def test_a_migration_that_fails_changes_nothing(tmp_path):
    with database_in(tmp_path) as database:
        migrate(database, MIGRATIONS[:1])
        before = list(database.iterdump())
        with pytest.raises(sqlite3.OperationalError):
            migrate(database, (*MIGRATIONS, "DROP TABLE keys; no such statement"))
        assert list(database.iterdump()) == before
        assert database.execute("PRAGMA user_version").fetchone() == (1,)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda database: migrate(database, (*MIGRATIONS, "CREATE TABLE later (a)")), "newer"),
        (lambda database: database.execute("CREATE TABLE theirs (a)"), "another program"),
    ],
)
def test_a_file_that_is_not_ours_to_change_is_left_alone(tmp_path, make, cause):
    with database_in(tmp_path) as database:
        make(database)
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(LeafscoutError, match=cause):
        CaseStore(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before
