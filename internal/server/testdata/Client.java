// What a reporting tool does through JDBC. It prints what it learns, for the test to compare.
import java.sql.*;
import java.util.*;

public class Client {
  static void show(String label, ResultSet rows, String... columns) throws SQLException {
    List<String> lines = new ArrayList<>();
    while (rows.next()) {
      List<String> values = new ArrayList<>();
      for (String column : columns) values.add(rows.getString(column));
      lines.add(String.join(" ", values));
    }
    System.out.println(label + ": " + lines);
  }

  public static void main(String[] args) throws Exception {
    Map<String, String> env = System.getenv();
    String url = "jdbc:postgresql://" + env.get("PGHOST") + ":" + env.get("PGPORT") + "/ballpark?options=-c%20error=5%25";
    try (Connection c = DriverManager.getConnection(url, "analyst", env.get("PGPASSWORD"))) {
      DatabaseMetaData meta = c.getMetaData();
      System.out.println("valid: " + c.isValid(10) + ", schema " + c.getSchema() + ", isolation " + c.getTransactionIsolation());
      show("catalogs", meta.getCatalogs(), "TABLE_CAT");
      show("schemas", meta.getSchemas(), "TABLE_SCHEM");
      show("tables", meta.getTables(null, "public", "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE");
      show("columns", meta.getColumns(null, "public", "trips", "%"), "COLUMN_NAME", "TYPE_NAME", "DATA_TYPE", "DECIMAL_DIGITS");
      show("an escaped name", meta.getColumns(null, "public", "City\\ Names", "it_s\\ in"), "COLUMN_NAME");
      System.out.println("keywords: " + meta.getSQLKeywords().contains("ilike"));
      show("primary keys", meta.getPrimaryKeys(null, "public", "trips"), "COLUMN_NAME");
      show("foreign keys", meta.getImportedKeys(null, "public", "trips"), "FKCOLUMN_NAME");
      show("indexes", meta.getIndexInfo(null, "public", "trips", false, true), "INDEX_NAME");
      show("functions", meta.getFunctions(null, "public", "%"), "FUNCTION_NAME");
      System.out.println("types: " + meta.getTypeInfo().next() + ", names of " + meta.getMaxColumnNameLength());

      // The driver prepares on the server, and switches to binary, after five runs.
      PreparedStatement query = c.prepareStatement(
          "SELECT city, avg(fare) AS fare, sum(tip) AS tips FROM public.trips WHERE day >= ? AND started < ? AND city <> ? AND fare > ? GROUP BY city ORDER BY city");
      Set<String> seen = new TreeSet<>();
      for (int run = 0; run < 7; run++) {
        query.setDate(1, java.sql.Date.valueOf("2026-01-11"));
        query.setTimestamp(2, Timestamp.valueOf("2027-01-01 00:00:00"));
        query.setString(3, "Pune");
        query.setInt(4, 0);
        ResultSet rows = query.executeQuery();
        ResultSetMetaData columns = rows.getMetaData();
        while (rows.next()) {
          seen.add(rows.getString(1) + " " + Math.round(rows.getDouble(2) / 10) * 10 + " " + columns.getColumnTypeName(2) + " " + rows.getBigDecimal(3).scale()
              + " " + query.getWarnings().getMessage().contains("estimated"));
        }
      }
      System.out.println("estimates: " + seen);

      c.setAutoCommit(false);
      c.setReadOnly(true);
      Statement pages = c.createStatement();
      pages.setFetchSize(2);
      show("in pages", pages.executeQuery("SELECT id, day, started FROM trips ORDER BY id LIMIT 3"), "id", "day", "started");
      c.commit();

      pages.setQueryTimeout(1);
      try {
        pages.executeQuery("SELECT count(*) FROM range(1000000000000) r(i) WHERE hash(i) = 1");
      } catch (SQLException e) {
        System.out.println("timeout: " + e.getSQLState());
      }
    }
  }
}
