#!/bin/sh
# Makes the store format-2 with a ballpark that writes that format. Usage: format-2.sh BALLPARK
# Once a release has written format 2, the store is never made again.
set -eu
ballpark=$1 here=$(cd "$(dirname "$0")" && pwd)
mkdir /tmp/ballpark-format-2
cd /tmp/ballpark-format-2
export TZ=UTC

for year in 2024 2025; do
	mkdir -p orders/year=$year
	awk -v year=$year 'BEGIN {
		print "town,buyer,spend"
		for (i = 0; i < 6000; i++) printf "town %d,%d,%d\n", 12 * (i * 7919 % 1000 / 1000) ^ 4, i / 2, 10 + (i * i + year) % 19
	}' > orders/year=$year/part.csv
done
"$ballpark" add orders orders --budget 400% --seed 1
"$ballpark" query 'CREATE SAMPLE towns ON orders STRATIFIED BY (town) CAP 128; CREATE SAMPLE buyers ON orders KEYED BY (buyer)'
rm -r orders
"$ballpark" refresh orders --gone keep
"$ballpark" query 'SELECT (buyer + spend) % 2, avg(spend) FROM orders GROUP BY 1 ERROR WITHIN 5%'

mkdir us uk
printf 'day,n\n01/02/2024,-999\n' > us/a.csv
printf 'day,n\n03/02/2024,-999\n' > uk/a.csv
"$ballpark" add days us --date-format %m/%d/%Y --null -999
"$ballpark" add days uk --date-format %d/%m/%Y
printf 'n,at\n1,2024-01-02T03:04:05.000000006Z\n' | "$ballpark" add days -
"$ballpark" query 'CREATE MACRO half(x) AS x / 2; CREATE VIEW halves AS SELECT year, half(spend) AS h FROM orders'

rm -rf .ballpark/lock "$here/format-2"
cp -r .ballpark "$here/format-2"
rm -r /tmp/ballpark-format-2
