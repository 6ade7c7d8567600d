"""Writes Iceberg tables with pyiceberg into a folder. Beside each, NAME.parquet has the rows that pyiceberg reads."""

import datetime as dt
import decimal
import os
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable
from pyiceberg.types import DoubleType, LongType, StringType

folder = sys.argv[1]
os.chdir(folder)


def create(name, schema, **properties):
    return catalog.create_table("s." + name, schema, location=f"file://{folder}/{name}", properties=properties)


def expect(table, name):
    pq.write_table(table.scan().to_arrow(), name + ".parquet")


def rows(first, count):
    ids = range(first, first + count)
    return pa.table({
        "id": pa.array(ids, pa.int32()),
        "place": [["a b", "x/y=%z", "", None][i % 4] for i in ids],
        "a": [float(i) for i in ids],
        "b": [i / 4 for i in ids],
        "note": [f"n{i}" for i in ids],
        "point": [{"x": i, "y": -i} if i % 3 else None for i in ids],
        "stops": [[{"at": i}] for i in ids],
        "legs": pa.array([[("k", {"km": i})] for i in ids], pa.map_(pa.string(), pa.struct([("km", pa.int64())]))),
    })


def history(name, version):
    table = create(name, rows(0, 3).schema, **{"format-version": version})
    table.append(rows(0, 40))
    table.update_spec().add_identity("place").commit()
    table.append(rows(40, 40))
    table.delete("id < 10 or id = 50")
    with table.update_schema() as schema:
        schema.rename_column("a", "swap")
        schema.delete_column("note")
        schema.update_column("id", LongType())
        schema.rename_column("point.x", "east")
        schema.delete_column("point.y")
        schema.add_column(("point", "up"), DoubleType())
        schema.rename_column("stops.element.at", "minute")
        schema.rename_column("legs.value.km", "miles")
    table.update_schema().rename_column("b", "a").add_column("note", StringType()).commit()
    table.update_schema().rename_column("swap", "b").move_first("note").commit()
    newest = {"id": 1000, "note": "new", "a": 0.5, "stops": [{"minute": 1}], "legs": [("k", {"miles": 2})]}
    table.append(pa.Table.from_pylist([newest], table.schema().as_arrow()))
    expect(table, name)


def types():
    moment = dt.datetime(2026, 3, 4, 5, 6, 7, 890123)
    data = pa.table({
        "id": [1, 2],
        "flag": [True, None],
        "real": pa.array([1.5, None], pa.float32()),
        "price": pa.array([decimal.Decimal("12.34"), None], pa.decimal128(10, 2)),
        "day": [moment.date(), None],
        "time": [moment.time(), None],
        "instant": pa.array([moment, None], pa.timestamp("us", "UTC")),
        "clock": pa.array([moment, None], pa.timestamp("us")),
        "blob": [b"\0\xff", None],
        "fixed": pa.array([b"abc", None], pa.binary(3)),
    })
    table = create("types", data.schema)
    table.append(data)
    expect(table, "types")


def imported():
    """Its file lies elsewhere, and has no field ids."""
    data = rows(0, 10).select(["id", "place", "point"])
    pq.write_table(data, "elsewhere.pq")
    table = create("imported", data.schema)
    table.add_files([f"file://{folder}/elsewhere.pq"])
    table.update_schema().rename_column("place", "town").rename_column("point.x", "east").commit()
    expect(table, "imported")


if sys.argv[2:]:
    for name in sys.argv[2:]:
        versions = sorted(f for f in os.listdir(name + "/metadata") if f.endswith(".metadata.json"))
        expect(StaticTable.from_metadata(f"{folder}/{name}/metadata/{versions[-1]}"), name)
else:
    catalog = SqlCatalog("test", uri="sqlite:///catalog.db", warehouse="file://" + folder)
    catalog.create_namespace("s")
    history("first", "1")
    history("second", "2")
    types()
    imported()
    expect(create("empty", rows(0, 3).schema), "empty")
