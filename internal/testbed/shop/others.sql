-- Other queries of the shapes in analyst.sql, on the columns that it uses. {n} is as there.

-- New queries
SELECT status, avg(days_late), min(price) FROM sales WHERE quantity > {n} GROUP BY 1;
SELECT date_trunc('week', sold_at) AS w, count(*), sum(price) FROM sales WHERE discount >= 0.0{n} GROUP BY w ORDER BY w;
SELECT channel, status, sum(quantity), max(days_late) FROM sales WHERE price < {n}0.5 GROUP BY ALL;
SELECT year(sold_at), quarter(sold_at), avg(price * quantity) FROM sales WHERE channel = 'kiosk' AND days_late > -{n} GROUP BY ALL;
SELECT store_id // 50 AS band, stddev(price), count(coupon) FROM sales WHERE status <> 'paid' AND days_late < 1{n} GROUP BY band;
SELECT round(discount, 1) AS d, count(*) FROM sales WHERE store_id IN ({n}, 7{n}, 30{n}) AND price > 2 GROUP BY d;
SELECT least(quantity, 20) AS q, count(*), avg(discount) FROM sales WHERE sold_at < TIMESTAMP '2026-0{n}-03 17:20:00' GROUP BY q;
SELECT DISTINCT channel, status FROM sales WHERE quantity > {n}00;
SELECT store_id, min(sold_at), max(price) FROM sales WHERE status = 'fraud' AND price > {n} GROUP BY 1;
SELECT status, count(DISTINCT days_late), count(DISTINCT channel) FROM sales WHERE store_id < {n}5 GROUP BY 1;
SELECT channel, covar_samp(quantity, price), median(days_late) FROM sales WHERE store_id = 4{n} GROUP BY 1;
SELECT region, sum(price), sum(price) / sum(sum(price)) OVER (), dense_rank() OVER (ORDER BY count(*)) FROM sales JOIN stores USING (store_id) WHERE discount > 0.{n} / 2 GROUP BY 1;
SELECT month(sold_at) AS m, department, sum(quantity) FROM sales JOIN products USING (product_id) WHERE brand LIKE 'brand_{n}_' GROUP BY m, department;
SELECT segment, channel, avg(price), count(*) FROM sales JOIN customers USING (customer_id) WHERE country = 'country_{n}' GROUP BY ALL;
SELECT city, sum(price * (1 - discount)) AS net FROM sales JOIN stores USING (store_id) WHERE sold_at >= DATE '2026-12-0{n}' GROUP BY 1 ORDER BY net DESC, 1 LIMIT 10;
