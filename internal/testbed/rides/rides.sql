-- Rides of a taxi service, as an application exports them: UUIDs, times with a zone, single floats, booleans,
-- a struct, a list and JSON in text. Rows are only roughly in order of time. `total` is the rows of the whole of `rides`.
CREATE OR REPLACE MACRO ru(i, k) AS ((hash(i::BIGINT * 32 + k + 9000000000000) >> 12)::DOUBLE + 0.5e0) / 4503599627370496e0;

CREATE OR REPLACE MACRO make_rides(first, count, total) AS TABLE
SELECT i AS ride_id, requested_at,
    CASE WHEN outcome = 'completed' THEN requested_at + to_seconds((wait_seconds + km * (90 + 120 * ru(i, 3)))::BIGINT) END AS ended_at,
    md5(floor(pow(ru(i, 4), 2) * (total // 25))::BIGINT::TEXT)::UUID AS rider_id,
    floor(pow(ru(i, 5), 1.3e0) * 40000)::INT AS driver_id,
    pickup_zone, floor(pow(260, ru(i, 7)))::SMALLINT AS dropoff_zone,
    (40.5e0 + pickup_zone % 16 * 0.03e0 + ru(i, 8) * 0.03e0)::FLOAT AS lat,
    (-74.2e0 + pickup_zone // 16 * 0.03e0 + ru(i, 9) * 0.03e0)::FLOAT AS lon,
    ['standard', 'pool', 'comfort', 'xl', 'luxury', 'wheelchair'][1 + floor(5.02e0 * pow(ru(i, 10), 2.5e0))::INT] AS product,
    outcome, wait_seconds, round(km, 2) AS km,
    CASE WHEN outcome = 'completed' THEN round((2.5e0 + 1.6e0 * km) * surge, 2) END AS fare,
    CASE WHEN outcome = 'completed' AND ru(i, 11) < 0.4e0 THEN round(km * ru(i, 12), 2) ELSE 0e0 END AS tip,
    surge::FLOAT AS surge, ru(i, 13) < 0.07e0 AS is_airport,
    CASE WHEN ru(i, 14) < 0.55e0 THEN (5 - floor(5 * pow(ru(i, 15), 6)))::TINYINT END AS rating,
    {'method': ['card', 'wallet', 'cash', 'voucher'][1 + floor(4 * pow(ru(i, 16), 3))::INT], 'retries': floor(pow(ru(i, 17), -0.3e0))::INT - 1} AS payment,
    ['pet', 'luggage', 'child_seat'][1:floor(3.5e0 * pow(ru(i, 18), 5))::INT] AS extras,
    '{"os":"' || ['ios', 'android', 'web'][1 + floor(2.1e0 * ru(i, 19))::INT] || '","version":"4.' || floor(30 * sqrt(ru(i, 20)))::INT || '"}' AS client
FROM (SELECT i, to_timestamp(1735689600 + floor(i * 1e0 / total * 540 * 86400 + ru(i, 0) * 7200)) AS requested_at,
             floor(pow(260, pow(ru(i, 6), 0.7e0)))::SMALLINT AS pickup_zone,
             CASE WHEN ru(i, 1) < 0.003e0 THEN 'no_driver' WHEN ru(i, 1) < 0.09e0 THEN 'cancelled' ELSE 'completed' END AS outcome,
             (60 - 200 * ln(ru(i, 2)))::INT AS wait_seconds, 0.4e0 + 2 * ln(ru(i, 21)) * ln(ru(i, 22)) AS km,
             CASE WHEN ru(i, 23) < 0.15e0 THEN 1 + round(-0.5e0 * ln(ru(i, 24)), 1) ELSE 1e0 END AS surge
      FROM range(first, first + count) r(i));

CREATE OR REPLACE MACRO make_zones() AS TABLE
SELECT i::SMALLINT AS zone_id, 'zone ' || i AS zone_name, ['North', 'South', 'East', 'West', 'Centre', 'Islands'][1 + (i * i) % 11 % 6] AS borough
FROM range(1, 261) r(i);

CREATE OR REPLACE MACRO make_drivers() AS TABLE
SELECT i::INT AS driver_id, DATE '2019-01-01' + floor(2190 * ru(i, 25))::INT AS joined_on,
    ['petrol', 'hybrid', 'electric'][1 + floor(3 * pow(ru(i, 26), 1.5e0))::INT] AS engine, 'fleet ' || floor(pow(120, ru(i, 27)))::INT AS fleet
FROM range(40000) r(i);
