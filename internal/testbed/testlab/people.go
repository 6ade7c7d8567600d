package testlab

// People has the visits of 100,000 people. One in 20 has no person, person 7 has one in 30, and person 8 has a few of enormous price.
const People = `CASE WHEN i % 90000 = 3 THEN 8 WHEN u(i, 0) < 0.05 THEN NULL WHEN u(i, 0) < 0.083 THEN 7 ELSE 10 + floor(100000 * u(i, 1))::INT END AS person,
	'o' || i // 3 AS basket, ['web', 'app', 'shop'][1 + floor(3 * u(i, 2) ^ 1.5)::INT] AS channel, floor(9 * u(i, 3))::INT AS store,
	TIMESTAMP '2025-01-01' + to_seconds(floor(u(i, 4) * 3e7)::BIGINT) AS at_, (if(person = 8, 1e6, 1 + 20 * u(i, 5)))::DECIMAL(10, 2) AS price`

// PeopleClaims are about those people, and keyed samples answer them all.
var PeopleClaims = []Claim{
	{"SELECT count(DISTINCT person) FROM t WHERE store <> 1", 0, 0.05},
	{"SELECT channel, count(DISTINCT person), count(DISTINCT basket), count(*) FROM t WHERE store <> 1 GROUP BY 1", 1, 0.1},
	{"SELECT count(DISTINCT person) FILTER (channel = 'app') / count(DISTINCT person) FROM t WHERE store <> 1", 0, 0.1},
	{"SELECT avg(total), median(total) FROM (SELECT basket, sum(price) AS total FROM t WHERE store <> 1 GROUP BY 1)", 0, 0.1},
	{"SELECT avg(spent), sum(n), count(*) FROM (SELECT person, count(*) AS n, sum(price) AS spent FROM t WHERE store <> 1 GROUP BY 1)", 0, 0.1},
	{`SELECT CASE WHEN n < 4 THEN 'few' ELSE 'many' END AS kind, count(*), avg(spent)
		FROM (SELECT person, count(*) AS n, sum(price) AS spent FROM t WHERE store <> 1 GROUP BY 1) GROUP BY kind`, 1, 0.15},
	{"SELECT count(*) FROM (SELECT person FROM t WHERE store <> 1 GROUP BY 1 HAVING count(DISTINCT channel) = 3)", 0, 0.1},
	{`SELECT count(web), count(*) FILTER (app > web) FROM (SELECT person, min(at_) FILTER (channel = 'web') AS web,
		min(at_) FILTER (channel = 'app') AS app FROM t WHERE store <> 1 GROUP BY 1)`, 0, 0.1},
	{"SELECT avg(n) FROM (SELECT person, channel, count(*) AS n FROM t WHERE store <> 1 GROUP BY ALL)", 0, 0.15},
	{"SELECT count(DISTINCT person) FROM t WHERE store <> 1 AND person IN (SELECT person FROM t WHERE at_ < '2025-03-01')", 0, 0.1},
}
