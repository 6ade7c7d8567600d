"""What a spreadsheet does through psqlODBC. It prints what it learns, for the test to compare."""
import datetime
import os

import pyodbc

for options in ["", "UseDeclareFetch=1;Fetch=2"]:
    connection = pyodbc.connect(
        f"Driver=PostgreSQL Unicode;Server={os.environ['PGHOST']};Port={os.environ['PGPORT']};Database=ballpark;"
        f"Uid=analyst;Pwd={os.environ['PGPASSWORD']};ConnSettings=SET error = '5%';{options}"
    )
    cursor = connection.cursor()
    print("tables:", [(row.table_schem, row.table_name, row.table_type) for row in cursor.tables()])
    print("columns:", [(row.column_name, row.type_name) for row in cursor.columns("trips")])
    print("keys:", cursor.primaryKeys("trips").fetchall(), cursor.foreignKeys("trips").fetchall(), cursor.statistics("trips").fetchall())
    cursor.execute("SELECT city, avg(fare) FROM trips WHERE day >= ? AND city <> ? GROUP BY 1 ORDER BY 1", datetime.date(2026, 1, 11), "Pune")
    print("estimates:", [(city, round(fare, -1)) for city, fare in cursor])
    cursor.execute("SELECT id / 2, tip, started FROM trips WHERE id < ? ORDER BY id", 5)
    rows = cursor.fetchall()
    print("rows:", len(rows), rows[-1])
    connection.commit()
    connection.close()
