"""The tests run the program that BALLPARK_PROGRAM names."""

import os
import re
import subprocess

import numpy
import pandas
import pytest

import ballpark

ROWS = 300_000


@pytest.fixture(scope="session")
def trips():
    random = numpy.random.default_rng(1)
    city = random.integers(0, 3, ROWS)
    return pandas.DataFrame(
        {
            "id": numpy.arange(ROWS),
            "city": numpy.array(["Lima", "Oslo", "<b>Pune</b>"])[city],
            "fare": 20.0 * (1 + city) + random.uniform(-10, 10, ROWS),
            "seats": random.integers(1, 5, ROWS),
        }
    )


@pytest.fixture(scope="session")
def store(tmp_path_factory, trips):
    folder = tmp_path_factory.mktemp("store")
    with ballpark.connect(folder) as db:
        db.add("trips", trips, budget="1000%", seed=1)
    return folder


@pytest.fixture
def db(store):
    with ballpark.connect(store) as connection:
        yield connection


@pytest.fixture(scope="session")
def server(store):
    """The link that a server prints, with its token."""
    command = [os.environ["BALLPARK_PROGRAM"], "serve", "--db", store, "--http", "127.0.0.1:0", "--postgres", "off"]
    environment = {name: value for name, value in os.environ.items() if name != "BALLPARK_TOKEN"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        yield re.search(r"http\S+", process.stdout.readline())[0]
        process.terminate()
