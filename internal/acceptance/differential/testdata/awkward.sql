-- Queries whose meaning is easy to lose in binding or rewriting, one a line.

-- A lambda's parameter hides no column
SELECT sum(list_sum(list_transform([1,2], lambda x: x + t.x))) FROM t
SELECT sum(list_sum(list_transform([10,20], lambda q: q + v))) FROM (SELECT q AS v FROM t)
SELECT count(*) FROM t WHERE len(list_filter([1,2], lambda K: K = t.k)) > 0

-- EXISTS and IN in a query with no FROM
SELECT sum(x) FROM t WHERE (SELECT NOT EXISTS (FROM d WHERE k > 100))
SELECT sum(x) FROM t WHERE NOT (SELECT 77 IN (SELECT k FROM e))
SELECT flag, sum(x) FROM t LEFT JOIN (SELECT EXISTS (FROM d WHERE k > 100) AS flag) ON true GROUP BY 1
SELECT 'a', sum(x) FROM t UNION ALL SELECT 'b', (EXISTS (FROM d WHERE k > 100))::INT
SELECT (SELECT sum(x) FROM t), EXISTS (FROM d WHERE k > 100)

-- VALUES and literals keep their types
SELECT v, sum(x) FROM t, (VALUES (1), ('02')) z(v) GROUP BY v
SELECT v, sum(x) FROM t JOIN (VALUES (DATE '2026-01-01'), ('2026-1-2')) z(v) ON day = v GROUP BY v
SELECT v, sum(x) FROM t JOIN (VALUES (1), (2.5), (NULL)) z(v) ON k < v GROUP BY v
SELECT v, sum(x) FROM t, (VALUES (true), (2)) z(v) GROUP BY v
SELECT typeof(c + q), count(*) FROM (SELECT 1 AS c, q FROM t) GROUP BY 1
SELECT sum(~(q::UTINYINT + c)) FROM (SELECT 1 AS c, q FROM t)
SELECT sum(one), count(*) FROM (SELECT 1 AS one FROM t WHERE x > 2)

-- Grouping sets whose keys coincide once names are bound
SELECT a, a+1, b, count(*) FROM (SELECT q a, q+1 b FROM t) GROUP BY ROLLUP(a,b)
SELECT a, b, count(*) FROM (SELECT q a, q b FROM t) GROUP BY ROLLUP(a,b)
SELECT c, count(*) FROM (SELECT 1 c, x FROM t) GROUP BY ROLLUP(c)
SELECT 'z' AS c, count(*) FROM (SELECT x FROM t UNION ALL SELECT x FROM t) GROUP BY ROLLUP(c)
SELECT k AS a, k AS b, count(*) FROM (SELECT k FROM t UNION ALL SELECT k FROM t) GROUP BY ROLLUP(a, b)
SELECT 'z' AS c, sum(n) FROM (SELECT k, count(*) n FROM t GROUP BY k) GROUP BY ROLLUP(c)
SELECT a, b, sum(n) FROM (SELECT q a, q b, n FROM (SELECT q, count(*) n FROM t GROUP BY q)) GROUP BY ROLLUP(a, b)
SELECT c, sum(x) FROM t, (SELECT c, count(*) FROM (SELECT 1 c FROM d) GROUP BY ROLLUP(c)) GROUP BY c
SELECT sum(x), count(*) FROM t, (SELECT 1 FROM d GROUP BY GROUPING SETS ((), ()))
SELECT q + 1, s FROM (SELECT q, q + 1 AS r, sum(x) s FROM t GROUP BY ROLLUP(q, r))
SELECT m, g, sum(x) FROM (SELECT q % 2 AS m, g, x FROM t) GROUP BY ROLLUP(m, g)

-- Names that repeat, or that DuckDB makes up
SELECT sum(a) FROM (SELECT s.*, x FROM t) z(a)
SELECT sum(k_1) FROM (SELECT k, k, x + 10 AS k_1 FROM t)
SELECT sum(c) FROM (SELECT * EXCLUDE (k) FROM (SELECT k, q AS k, x + 10 FROM t)) z(c)
SELECT count(*) FROM (SELECT k, q + 0 FROM t) NATURAL JOIN (SELECT k, k + 1 FROM e)
SELECT struct_pack(region)::VARCHAR, count(*) FROM t JOIN e USING (k) GROUP BY 1
SELECT struct_pack(z)::VARCHAR, count(*) FROM (SELECT q AS z FROM t) GROUP BY 1
SELECT sum(k_2) FROM (SELECT k, q AS K, x AS k FROM t)
WITH z AS (SELECT k, q AS k, x FROM t) SELECT sum(k_1) FROM z
SELECT sum(k_1) FROM (SELECT * FROM t JOIN d ON t.q = d.k)

-- ORDER BY takes an output before a column
SELECT e.k, t.k + 0, sum(t.x) FROM t JOIN e ON e.k = 3 - t.k GROUP BY t.k, e.k ORDER BY k LIMIT 2
SELECT d.k, sum(t.x) FROM t LEFT JOIN d USING (k) GROUP BY t.k, d.k ORDER BY k, t.k LIMIT 3
SELECT s.k, sum(x) FROM t GROUP BY s.k, k ORDER BY k DESC, t.k LIMIT 2
SELECT sum(x) FROM t WHERE k IN (SELECT b.k FROM e a, e b WHERE a.k = 3 - b.k ORDER BY k LIMIT 1) AND q > k
SELECT s.k, t.k + 0, sum(x) FROM t GROUP BY s.k, t.k ORDER BY k DESC, 2 LIMIT 2

-- Cuts, and the order of a subquery's rows
(SELECT q, sum(x) FROM t GROUP BY q ORDER BY q LIMIT 2) ORDER BY q DESC
(SELECT q, sum(x) FROM t GROUP BY q ORDER BY q LIMIT 2) LIMIT 3
(SELECT q, sum(x) FROM t GROUP BY q ORDER BY q LIMIT 2) OFFSET 1
(SELECT q, sum(x) FROM t GROUP BY q ORDER BY q OFFSET 1) LIMIT 1
SELECT * FROM (SELECT q, sum(x * q) s FROM t GROUP BY q ORDER BY q DESC) LIMIT 2
SELECT m, s, row_number() OVER () FROM (SELECT id % 7 AS m, sum(x) s FROM t GROUP BY m ORDER BY s DESC)
SELECT first(m), sum(s) FROM (SELECT id % 7 AS m, sum(x) s FROM t GROUP BY m ORDER BY s DESC)
SELECT string_agg(m), sum(s) FROM (SELECT * FROM (SELECT id % 7 AS m, sum(x) s FROM t GROUP BY m) WHERE s > 5 ORDER BY m DESC)
SELECT m, sum(s) OVER (ROWS UNBOUNDED PRECEDING) FROM (SELECT * FROM (SELECT q AS m, sum(x * q) s FROM t GROUP BY m) WHERE s > 5 ORDER BY m DESC)
SELECT sum(x) FROM t WHERE q <= (SELECT first(w) FROM (SELECT w FROM d ORDER BY w))
SELECT sum(x) FROM t WHERE q <= (SELECT k FROM d LIMIT 1)
SELECT k, sum(x) FROM t WHERE k IN (SELECT k FROM e LIMIT 2) GROUP BY k

-- Subqueries among the keys
SELECT k IN (SELECT k FROM d), count(*) FROM t GROUP BY ALL
SELECT k NOT IN (SELECT k FROM e WHERE k > 1), count(*) FROM t GROUP BY ALL
SELECT EXISTS (FROM d WHERE d.k = t.k) AS z, count(*) FROM t GROUP BY z
SELECT sum(x), count(*) FROM t, (SELECT EXISTS (FROM e WHERE e.k = d.k) FROM d GROUP BY ALL)
SELECT k IN (SELECT k FROM e WHERE k > 1) AS z, k, count(*) FROM t GROUP BY ROLLUP(k, z)
SELECT q > (SELECT avg(q) FROM t) AS big, count(*), sum(x) FROM t GROUP BY 1
SELECT (SELECT max(k) FROM e) AS m, sum(x) FROM t GROUP BY m
SELECT q > (SELECT avg(q) FROM t) AS big, sum(x) / (SELECT sum(x) FROM t) FROM t GROUP BY 1
SELECT q > (SELECT avg(q) FROM t) AS big, sum(x) FROM t GROUP BY ROLLUP(big)

-- BETWEEN and IN give all their operands one type
SELECT count(*) FROM t WHERE f BETWEEN -x AND 0.1
SELECT count(*) FROM t WHERE f IN (0.1, 0.2::DOUBLE)
SELECT count(*) FROM t WHERE f BETWEEN pi() - 4 AND 0.1
SELECT count(*) FROM t WHERE f BETWEEN 0::DOUBLE AND 0.1
SELECT count(*) FROM t WHERE f BETWEEN 0 / 1 AND 0.1
SELECT count(*) FROM t WHERE q::FLOAT / 10 IN (0.1, 1 / 5)

-- A default takes its column's type
WITH z AS (SELECT q, count(*) s FROM t GROUP BY q) SELECT q, lag(s, 1, 0.6) OVER (ORDER BY q), lead(s, 2, q) OVER (ORDER BY q) FROM z
