// What a web service does through node-postgres. It prints what it learns, for the test to compare.
const { Pool } = require("pg");

async function main() {
  const pool = new Pool({ user: "analyst", database: "ballpark", options: "-c error=5%", max: 20 });
  const show = async (label, query) => console.log(`${label}:`, JSON.stringify((await pool.query(query)).rows));

  await show("estimates", {
    text: "SELECT city, round(avg(fare) / 10) * 10 AS Fare FROM trips WHERE city = ANY($1::text[]) AND day >= $2 GROUP BY 1 ORDER BY 1 DESC",
    values: [["Lima", "Oslo"], new Date(2026, 0, 11)],
  });
  await show("untyped", { text: "SELECT $1, $2::int / 2, count(*) FROM trips WHERE id = ANY($3) LIMIT $4", values: ["a", 7, [1, 2], 1] });
  await show("row", "SELECT id, tip, started, paid, tags FROM trips ORDER BY id LIMIT 1");
  await show("columns", {
    text: "SELECT column_name, udt_name FROM information_schema.columns WHERE table_name = $1 ORDER BY ordinal_position LIMIT 2",
    values: ["trips"],
  });

  const count = (n) => pool.query({ name: "count", text: "SELECT count(*) FROM trips WHERE id < $1 EXACT", values: [n] });
  const counts = await Promise.all(Array.from({ length: 60 }, (_, n) => count(n)));
  console.log("more clients than may run:", counts.every((answer, n) => answer.rows[0].count === String(n)));
  await pool.query("SELECT 1 / 0").catch((error) => console.log("error:", error.code, error.message));
  await pool.end();
}

main();
