-- What an operations team asks of the tables of rides.sql, in many styles. One query a line.
-- {n} is a digit from 1 to 5, drawn afresh for each run.

-- Rates, durations and buckets
SELECT product, count(*) AS requests, 100.0 * sum(CASE WHEN outcome = 'completed' THEN 1 ELSE 0 END) / count(*) AS completed_pct FROM rides WHERE wait_seconds > 6{n} GROUP BY product ORDER BY requests DESC;
SELECT extract(hour FROM requested_at) AS hour_of_day, avg(date_diff('minute', requested_at, ended_at)) AS minutes FROM rides WHERE ended_at IS NOT NULL AND km > 0.{n} GROUP BY 1 ORDER BY 1;
SELECT strftime(requested_at, '%Y-%m') AS month, round(sum(fare + tip), 0) AS takings, round(avg(surge), 3) AS surge FROM rides WHERE pickup_zone <> {n} GROUP BY month ORDER BY month;
SELECT CASE WHEN km < {n} THEN 'short' WHEN km < 1{n} THEN 'medium' ELSE 'long' END AS length, avg(tip / nullif(fare, 0)) AS tip_rate, count(*) FROM rides WHERE outcome = 'completed' GROUP BY 1;
SELECT dayname(requested_at AT TIME ZONE 'America/New_York') AS weekday, avg(is_airport::INT) AS airport_share FROM rides WHERE dropoff_zone > {n} GROUP BY 1;
SELECT time_bucket(INTERVAL 6 HOURS, requested_at) AS slot, count(*), avg(wait_seconds) FROM rides WHERE requested_at BETWEEN '2026-0{n}-01' AND '2026-0{n}-08' GROUP BY slot ORDER BY slot;
SELECT product, percentile_cont(0.9) WITHIN GROUP (ORDER BY wait_seconds) AS p90, median(fare) FROM rides WHERE NOT is_airport AND pickup_zone > {n} GROUP BY product;
SELECT round(lat, 1) AS y, round(lon, 1) AS x, count(*) AS pickups FROM rides WHERE surge >= 1.{n} GROUP BY ALL;
SELECT avg(epoch(ended_at - requested_at)) / 60 AS minutes, sum(km) / sum(epoch(ended_at - requested_at)) * 3600 AS kmh FROM rides WHERE outcome = 'completed' AND rating = {n};
SELECT coalesce(rating::TEXT, 'none') AS stars, count(*), count(*) * 1.0 / sum(count(*)) OVER () AS share FROM rides WHERE fare > {n} GROUP BY 1 ORDER BY 1;

-- Structs, lists and JSON
SELECT payment.method, avg(payment.retries), sum(fare) FROM rides WHERE km > {n} GROUP BY 1;
SELECT client->>'os' AS os, count(*) FILTER (WHERE outcome = 'cancelled') / count(*) AS cancel_rate FROM rides WHERE wait_seconds > {n}00 GROUP BY os;
SELECT len(extras) AS extras, avg(fare), count(*) FROM rides WHERE list_contains(extras, 'pet') AND pickup_zone > {n} GROUP BY 1;
SELECT extra, count(*), avg(tip) FROM rides, unnest(extras) AS t(extra) WHERE km > {n} GROUP BY extra;
SELECT regexp_extract(client, '4\.(\d+)', 1)::INT AS minor, count(*) FROM rides WHERE client ILIKE '%android%' AND dropoff_zone <> {n} GROUP BY minor ORDER BY minor;

-- Joins
SELECT p.borough AS origin, d.borough AS destination, count(*), avg(fare) FROM rides r JOIN zones p ON p.zone_id = r.pickup_zone JOIN zones d ON d.zone_id = r.dropoff_zone WHERE r.km > 0.{n} GROUP BY 1, 2;
SELECT d.engine, year(d.joined_on) AS joined, avg(r.rating), sum(r.km) FROM rides r LEFT JOIN drivers d ON d.driver_id = r.driver_id WHERE r.wait_seconds < {n}000 GROUP BY ALL;
SELECT product, avg(wait_seconds) FROM rides WHERE pickup_zone IN (SELECT zone_id FROM zones WHERE borough = 'Centre' AND zone_id > {n}) GROUP BY product;
SELECT count(*), sum(fare) FROM rides r WHERE NOT EXISTS (SELECT 1 FROM drivers d WHERE d.driver_id = r.driver_id AND d.fleet = 'fleet {n}');
SELECT zone_name, pickups FROM (SELECT pickup_zone, count(*) AS pickups FROM rides WHERE surge > 1.{n} GROUP BY 1) JOIN zones ON zone_id = pickup_zone ORDER BY pickups DESC LIMIT 5;

-- Steps and comparisons
WITH daily AS (SELECT requested_at::DATE AS day, sum(fare) AS takings FROM rides WHERE dropoff_zone <> 1{n} GROUP BY 1) SELECT day, avg(takings) OVER (ORDER BY day ROWS 6 PRECEDING) AS weekly FROM daily ORDER BY day;
WITH monthly AS (SELECT date_trunc('month', requested_at) AS month, count(*) AS n FROM rides WHERE pickup_zone > {n} GROUP BY 1) SELECT month, n, n / lag(n) OVER (ORDER BY month) - 1 AS growth FROM monthly ORDER BY month;
SELECT 'airport' AS kind, avg(fare) FROM rides WHERE is_airport AND km > {n} UNION ALL SELECT 'city', avg(fare) FROM rides WHERE NOT is_airport AND km > {n};
SELECT product, count(*) FROM rides WHERE fare > (SELECT avg(fare) * {n} FROM rides) GROUP BY product;
PIVOT (SELECT product, outcome FROM rides WHERE pickup_zone > {n}) ON outcome IN ('completed', 'cancelled', 'no_driver') USING count(*) GROUP BY product;
SELECT product, is_airport, sum(fare), grouping(product, is_airport) FROM rides WHERE wait_seconds > 7{n} GROUP BY CUBE (product, is_airport);
SELECT product, corr(km, fare), regr_slope(tip, fare) FROM rides WHERE surge < {n}.5 GROUP BY product;

-- Riders and drivers
SELECT date_trunc('month', requested_at) AS month, count(DISTINCT rider_id) AS riders, count(DISTINCT driver_id) AS drivers FROM rides WHERE pickup_zone <> {n} GROUP BY 1;
SELECT driver_id, sum(fare) AS takings, avg(rating) FROM rides WHERE dropoff_zone <> {n} GROUP BY driver_id ORDER BY takings DESC LIMIT 10;
SELECT rider_id, count(*) AS cancellations FROM rides WHERE outcome = 'cancelled' AND pickup_zone <> 2{n} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5;
SELECT least(n // 10, 10) AS tens, count(*) AS riders FROM (SELECT rider_id, count(*) AS n FROM rides WHERE km > 0.{n} GROUP BY 1) GROUP BY 1 ORDER BY 1;
SELECT pickup_zone, dropoff_zone, count(*) AS n FROM rides WHERE is_airport AND km > {n} GROUP BY ALL ORDER BY n DESC, 1, 2 LIMIT 10;
SELECT count(*) FROM (SELECT driver_id FROM rides WHERE rating IS NOT NULL GROUP BY 1 HAVING avg(rating) < 4.4{n} AND count(*) > 100);
SELECT ride_id, fare FROM rides WHERE product = 'luxury' AND pickup_zone > {n} ORDER BY fare DESC, ride_id LIMIT 10;
SELECT product, count(*) FROM (SELECT product FROM rides WHERE pickup_zone <> {n} QUALIFY row_number() OVER (PARTITION BY rider_id ORDER BY requested_at, ride_id) = 1) GROUP BY 1;
SELECT product, arg_max(driver_id, fare), max(fare) FROM rides WHERE pickup_zone > {n} GROUP BY product;
