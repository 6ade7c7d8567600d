"""The Python side of the section "python". It reads its task as JSON, and writes nanoseconds as JSON."""

import json
import sys
import time
from collections.abc import Callable
from statistics import median_low

import pandas

import ballpark

WARM_UPS = 2


def timed(work: Callable[[], object], runs: int) -> int:
    times = []
    for _ in range(runs):
        start = time.perf_counter_ns()
        work()
        times.append(time.perf_counter_ns() - start)
    return median_low(times)


def question(db: ballpark.Connection, fills: list[str], runs: int) -> dict[str, int]:
    """Gives the engine's own time for a query, and how much longer Python waits for that same run."""
    engine, results, frames = [], [], []
    for run in range(WARM_UPS + runs):
        start = time.perf_counter_ns()
        result = db.sql(fills[run % len(fills)])
        answered = time.perf_counter_ns()
        result.df()
        framed = time.perf_counter_ns()
        if run < WARM_UPS:
            continue
        engine.append(round(result.metadata["stats"]["elapsed_ms"] * 1e6))
        results.append(answered - start - engine[-1])
        frames.append(framed - start - engine[-1])
    return {
        "Rows": len(result),
        "Engine": median_low(engine),
        "Result": median_low(results),
        "Frame": median_low(frames),
    }


def main() -> None:
    task = json.load(sys.stdin)
    with ballpark.connect(task["Store"]) as db:
        report = {
            "Rows": len(db.sql(task["Frame"]).df()),
            "Frame": timed(lambda: db.sql(task["Frame"]).df(), task["Runs"]),
            "Reading": timed(lambda: pandas.read_parquet(task["Parquet"]), task["Runs"]),
        }
        db.sql("SET error = ?", [task["Error"]])
        suite = [question(db, fills, task["Runs"]) for fills in task["Suite"]]
    json.dump(report | {"Suite": suite}, sys.stdout)


main()
