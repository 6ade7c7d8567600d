"""Writes hostile.parquet, which is kept so that the tests need no pyarrow."""

from datetime import datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

rows = range(600)
nan = float("nan")
table = pa.table({
    "g": pa.array([i % 12 for i in rows], pa.int32()),
    "batch": ["late"] * len(rows),
    "x": [float(i % 50) for i in rows],
    "odd": [nan if i % 12 == 3 else 20.0 + i % 7 for i in rows],
    "signed": [(-0.0, 0.25, -0.25, 0.75)[i % 4] for i in rows],
    "huge": [1.7e12 + i for i in rows],
    "tiny": [1e-170 * (1 + i % 5) for i in rows],
    "small": pa.array([nan if i % 12 == 5 else 0.1 * (i % 3) for i in rows], pa.float32()),
    "wide": pa.array([Decimal("12345678901234567.000000000001") + i for i in rows], pa.decimal128(38, 12)),
    "big": [2**53 + i for i in rows],
    "grade": pa.array([1 + i % 5 for i in rows], pa.int16()),
    "ts": pa.array([datetime(2024, 3, 10, 2) + timedelta(seconds=7 * i) for i in rows], pa.timestamp("us")),
})
pq.write_table(table, "hostile.parquet", row_group_size=200)
