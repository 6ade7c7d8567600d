import os
import signal
import subprocess
import sys
import threading

import pandas
import polars
import pyarrow
import pytest

import ballpark

# Each row takes so long to test that the table outlasts the test.
SLOW = "SELECT city, avg(fare) FROM trips WHERE sha256(repeat(id::TEXT, 5000)) > '0' GROUP BY city WITHIN 1 HOUR"
ENDLESS = "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 0"


def interrupt(*_):
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def test_a_session_remembers(store):
    with ballpark.connect(store, error="5%", time_zone="Asia/Tokyo") as db:
        db.sql("CREATE TEMP VIEW oslo AS FROM trips WHERE city = 'Oslo'; CREATE TEMP MACRO tip(x) AS x / 10")
        result = db.sql("SELECT avg(tip(fare)) FROM oslo")
        assert not result.exact
        assert result.df()["avg(tip(fare))"][0] == pytest.approx(4, rel=0.05)
        assert db.sql("SELECT TIMESTAMPTZ '2026-01-01 00:00:00+00' AS t").df()["t"][0].hour == 9
    assert len(result) == 1
    with pytest.raises(ballpark.Error, match="closed"):
        db.sql("SELECT 1")


def test_add_takes_paths_and_frames(tmp_path, capsys):
    (tmp_path / "-a b.csv").write_text("zip;day\n007;01/02/2024\n")
    with ballpark.connect(tmp_path / "store") as db:
        db.add("-text", [tmp_path / "-a b.csv"], date_format="%d/%m/%Y", type={"zip": "VARCHAR"})
        assert db.sql('FROM "-text"').df().iloc[0].tolist() == ["007", pandas.Timestamp(2024, 2, 1)]

        frame = pandas.DataFrame(
            {"k": pandas.Categorical(["a", None]), "t": pandas.to_datetime([0, 1], unit="s", utc=True)}
        )
        db.add("numbered", frame[::-1])
        db.add("indexed", frame.set_index("k"))
        db.add("polars", polars.DataFrame({"k": ["long enough not to be inline", None], "l": [[1], []]}))
        db.add("arrow", pyarrow.table({"n": pyarrow.array([], pyarrow.int8())}))
        assert db.sql("SELECT k, epoch(t) FROM numbered").pl().rows() == [(None, 1), ("a", 0)]
        assert db.sql("FROM indexed").arrow().column_names == ["t", "k"]
        assert db.sql("FROM polars").pl().rows() == [("long enough not to be inline", [1]), (None, [])]
        assert db.sql("FROM arrow").arrow().schema.types == [pyarrow.int8()]

        blanks = pandas.DataFrame({"none": [None], "empty": [[]], "wait": pandas.to_timedelta(["-1us"])})
        db.add("blanks", blanks)
        assert db.sql("SELECT none, len(empty), epoch_us(wait::INTERVAL) FROM blanks").pl().rows() == [(None, 0, -1)]

        db.add("numbered", frame[::-1])
        assert "not added again" in capsys.readouterr().err
        db.drop("numbered")
        for data, options, message in [
            (frame, {"budget": "lots"}, "percentage"),
            ("nowhere", {}, "no file"),
            (7, {}, "int"),
        ]:
            with pytest.raises(ballpark.Error, match=message):
                db.add("numbered", data, **options)


def test_a_frame_that_fails_on_its_way_adds_nothing(tmp_path):
    batch = pyarrow.record_batch({"n": range(100_000)})

    def batches():
        yield batch
        raise ValueError("no more")

    with ballpark.connect(tmp_path) as db:
        with pytest.raises(ValueError, match="no more"):
            db.add("half", pyarrow.RecordBatchReader.from_batches(batch.schema, batches()))
        assert len(db.sql("SHOW TABLES")) == 0


def test_an_interrupt_keeps_the_answer_so_far(db):
    pictures = []

    def watch(picture):
        pictures.append(picture)
        if len(pictures) == 1:
            interrupt()

    with pytest.warns(UserWarning, match="interrupted"):
        result = db.sql(SLOW, watch=watch)
    assert "±" in pictures[0]
    assert "cancelled" in [note.code for note in result.notes]
    lower, upper = result.bounds["avg(fare)"][list(result.df()["city"]).index("Oslo")]
    assert lower < 40 < upper

    threading.Timer(0.3, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        db.sql(ENDLESS)
    assert len(db.sql("SELECT 1")) == 1


def test_the_program_ends_with_python_however_that_does(store):
    script = "import ballpark, os, sys; db = ballpark.connect(sys.argv[1]); os.kill(os.getpid(), 9)"
    # The program inherits this pipe by way of a wrapper, and the pipe ends once it has.
    wrapper = store.parent / "wrapper"
    fifo = store.parent / "alive"
    os.mkfifo(fifo)
    wrapper.write_text(f'#!/bin/sh\nexec "{os.environ["BALLPARK_PROGRAM"]}" "$@" 3>"{fifo}"\n')
    wrapper.chmod(0o700)
    environment = os.environ | {"BALLPARK_PROGRAM": str(wrapper), "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script, store], env=environment) as python:
        assert fifo.read_bytes() == b""
        assert python.wait() == -signal.SIGKILL


def test_a_store_that_cannot_be_opened_says_why(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": 99}')
    with pytest.raises(ballpark.Error, match="upgrade Ballpark"):
        ballpark.connect(tmp_path)


def test_a_url_reaches_a_server_and_its_sandbox(server, tmp_path):
    with ballpark.connect(server) as db:
        db.sql("CREATE TEMP VIEW v AS FROM trips WHERE seats > 1")
        result = db.sql("SELECT city, avg(fare) FROM v GROUP BY city ERROR WITHIN 5%")
        assert not result.exact
        assert "Oslo" in result.chart().svg
        assert len(db.sql("FROM trips")) == 300_000
        for refused in (
            lambda: db.sql("CREATE VIEW w AS FROM v"),
            lambda: db.sql("FROM glob('*')"),
            lambda: db.drop("trips"),
        ):
            with pytest.raises(ballpark.Error) as caught:
                refused()
            assert caught.value.code == "forbidden"
    with pytest.raises(ballpark.Error) as caught:
        ballpark.connect(server, token="wrong")
    assert caught.value.code == "unauthorized"
