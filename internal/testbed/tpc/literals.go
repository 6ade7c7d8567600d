package tpc

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// nations pairs each region with one or two of its nations.
var nations = [][2]string{
	{"ASIA", "JAPAN"}, {"EUROPE", "ROMANIA"}, {"AMERICA", "PERU"}, {"AFRICA", "KENYA"},
	{"MIDDLE EAST", "EGYPT"}, {"ASIA", "INDIA"}, {"EUROPE", "RUSSIA"},
}

// Vary gives TPC-H's query n other literals, drawn from the ranges that the benchmark allows.
func Vary(n int, query string, rng *rand.Rand) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	between := func(lo, hi int) int { return lo + rng.IntN(hi-lo+1) }
	day := func(year, month, day int) string {
		return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	brand := func() string { return fmt.Sprintf("Brand#%d%d", between(1, 5), between(1, 5)) }
	colour := pick("azure", "blue", "coral", "ivory", "khaki", "lemon", "linen",
		"maroon", "olive", "orchid", "peach", "plum", "salmon", "violet")
	year, month, order := between(1993, 1997), between(1, 48), rng.Perm(len(nations))
	region, nation, other := nations[order[0]][0], nations[order[0]][1], nations[order[1]][1]
	wholeYear := []string{"1994-01-01", day(year, 1, 1), "1995-01-01", day(year+1, 1, 1)}
	months := func(from, to string, length int) []string {
		return []string{from, day(1993, month+1, 1), to, day(1993, month+1+length, 1)}
	}
	discount, modes := between(2, 9), rng.Perm(5)
	mode := func(i int) string { return []string{"'MAIL'", "'SHIP'", "'RAIL'", "'FOB'", "'TRUCK'"}[modes[i]] }
	quantity := func(old, lo int) []string {
		q := between(lo, lo+10)
		return []string{
			fmt.Sprintf(">= %d\n", old), fmt.Sprintf(">= %d\n", q), fmt.Sprintf("<= %d + 10", old), fmt.Sprintf("<= %d + 10", q),
		}
	}
	codes := rng.Perm(25)

	pairs := map[int][]string{
		1: {"1998-09-02", day(1998, 12, 1-between(60, 120))},
		2: {"= 15", fmt.Sprint("= ", between(1, 50)), "BRASS", pick("TIN", "NICKEL", "BRASS", "STEEL", "COPPER"), "EUROPE", region},
		3: {"BUILDING", pick("AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY", "HOUSEHOLD"), "1995-03-15", day(1995, 3, between(1, 31))},
		4: months("1993-07-01", "1993-10-01", 3),
		5: append(wholeYear, "ASIA", region),
		6: append(wholeYear, "0.05", fmt.Sprintf("0.%02d", discount-1), "0.07",
			fmt.Sprintf("0.%02d", discount+1), "< 24", pick("< 24", "< 25")),
		7: {"FRANCE", nation, "GERMANY", other},
		8: {
			"BRAZIL", nation, "AMERICA", region, "ANODIZED STEEL",
			pick("ANODIZED", "BURNISHED", "PLATED", "POLISHED", "BRUSHED") + pick(" TIN", " NICKEL", " STEEL"),
		},
		9:  {"green", colour},
		10: months("1993-10-01", "1994-01-01", 3),
		11: {"GERMANY", nation},
		12: append(wholeYear, "'MAIL'", mode(0), "'SHIP'", mode(1)),
		13: {"special", pick("special", "pending", "unusual", "express"), "requests", pick("packages", "requests", "accounts", "deposits")},
		14: months("1995-09-01", "1995-10-01", 1),
		15: months("1996-01-01", "1996-04-01", 3),
		16: {"Brand#45", brand()},
		17: {"Brand#23", brand(), "MED BOX", pick("SM", "LG", "MED", "JUMBO") + pick(" BOX", " BAG", " JAR")},
		18: {"> 300", fmt.Sprint("> ", between(312, 315))},
		19: append(slices.Concat(quantity(1, 1), quantity(10, 10), quantity(20, 20)),
			"Brand#12", brand(), "Brand#23", brand(), "Brand#34", brand()),
		20: append(wholeYear, "forest", colour, "CANADA", nation),
		21: {"SAUDI ARABIA", nation},
	}[n]
	if n == 22 {
		for i, code := range []string{"'13'", "'31'", "'23'", "'29'", "'30'", "'18'", "'17'"} {
			pairs = append(pairs, code, fmt.Sprintf("'%d'", 10+codes[i]))
		}
	}
	return strings.NewReplacer(pairs...).Replace(query)
}
