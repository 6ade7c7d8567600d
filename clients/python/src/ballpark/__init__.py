"""Approximate SQL on Parquet and CSV files, with guarantees.

This is a thin client. The ballpark program plans, estimates, rounds and draws, and the rows arrive as Arrow.

    db = ballpark.connect(".ballpark")
    db.add("trips", "data/*.parquet")
    db.sql("SELECT city, avg(fare) FROM trips GROUP BY city ERROR WITHIN 2%").df()
"""

from ballpark._connection import Connection, connect
from ballpark._error import Error
from ballpark._magic import load_ipython_extension
from ballpark._result import Chart, Note, Result

__all__ = ["Chart", "Connection", "Error", "Note", "Result", "connect", "load_ipython_extension"]
