"""Writes Delta tables with deltalake into a folder. Beside each, NAME.parquet has the rows that deltalake reads."""

import datetime as dt
import decimal
import os
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

os.chdir(sys.argv[1])


def expect(name):
    rows = pa.table(QueryBuilder().register("t", DeltaTable(name)).execute("SELECT * FROM t").read_all())
    pq.write_table(rows.cast(pa.schema(DeltaTable(name).schema().to_arrow())), name + ".parquet")


def rows(first, count):
    ids = range(first, first + count)
    return pa.table({
        "id": pa.array(ids, pa.int64()),
        "place": [["a b", "x/y=%z", "é+ü", None, "null"][i % 5] for i in ids],
        "day": [dt.date(2026, 1, 1 + i % 2) for i in ids],
        "fare": [i / 4 for i in ids],
    })


def history():
    write_deltalake("history", rows(0, 100), partition_by=["place", "day"])
    write_deltalake("history", rows(100, 100), mode="append")
    DeltaTable("history").delete("id % 7 = 0")
    DeltaTable("history").create_checkpoint()
    for version in range(2):
        os.remove(f"history/_delta_log/{version:020}.json")
    DeltaTable("history").update({"fare": "fare * 2"}, predicate="id < 20")
    more = rows(200, 10).append_column("tip", pa.array(range(10), pa.int32()))
    write_deltalake("history", more, mode="append", schema_mode="merge")
    DeltaTable("history").optimize.compact()
    expect("history")


def types():
    moment = dt.datetime(2026, 3, 4, 5, 6, 7, 890123)
    flat = {
        "flag": pa.array([True, None]),
        "tiny": pa.array([-1, None], pa.int8()),
        "small": pa.array([300, None], pa.int16()),
        "real": pa.array([1.5, None], pa.float32()),
        "price": pa.array([decimal.Decimal("12.34"), None], pa.decimal128(10, 2)),
        "instant": pa.array([moment, None], pa.timestamp("us", "UTC")),
        "clock": pa.array([moment, None], pa.timestamp("us")),
    }
    table = pa.table({
        "id": [1, 2],
        **flat,
        "blob": pa.array([b"\0\xff", None]),
        "list": pa.array([[1, None], None], pa.list_(pa.int32())),
        "point": pa.array([{"x": 1.0, "tags": ["a"]}, None]),
        "map": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int64())),
    })
    write_deltalake("types", table)
    expect("types")
    write_deltalake("partitions", table, partition_by=list(flat))
    expect("partitions")


def emptied():
    write_deltalake("emptied", rows(0, 10))
    DeltaTable("emptied").delete()
    expect("emptied")


if sys.argv[2:]:
    for name in sys.argv[2:]:
        expect(name)
else:
    history()
    types()
    emptied()
