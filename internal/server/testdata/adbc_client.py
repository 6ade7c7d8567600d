"""What a DataFrame library does through ADBC, which reads by COPY. It prints what it learns, for the test to compare."""
import adbc_driver_postgresql.dbapi

with adbc_driver_postgresql.dbapi.connect("postgresql://analyst@/ballpark") as connection, connection.cursor() as cursor:
    (catalog,) = connection.adbc_get_objects(db_schema_filter="public").read_all().to_pylist()
    tables = catalog["catalog_db_schemas"][0]["db_schema_tables"]
    print("tables:", sorted((table["table_name"], len(table["table_columns"])) for table in tables))
    print("columns:", [f"{field.name} {field.type}" for field in connection.adbc_get_table_schema("trips")])

    cursor.execute("SELECT * FROM trips ORDER BY id")
    trips = cursor.fetch_arrow_table()
    print("all rows:", trips.num_rows, trips.slice(1, 1).to_pylist())
    cursor.execute("SELECT id FROM trips WHERE id < 0")
    print("no rows:", cursor.fetchall())
    cursor.execute("SELECT city, avg(fare) FROM trips GROUP BY 1 ERROR WITHIN 5%")
    print("estimates:", [(city, round(fare, -1)) for city, fare in cursor.fetchall()])
