package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/stats/order"
)

var (
	ifocus, ifocusR = plain(order.IFocus), resolved(order.IFocus)
	ours, oursR     = plain(order.Default), resolved(order.Default)
	roundRobin      = plain(order.RoundRobin)

	everyAlgorithm = []algorithm{
		roundRobin, resolved(order.RoundRobin), plain(order.IRefine), resolved(order.IRefine), ifocus, ifocusR, ours, oursR,
	}
	contenders = []algorithm{roundRobin, ifocus, ifocusR, ours, oursR}

	// published is about the share of rows that the paper reads on mixture at 1e7 rows.
	published = map[algorithm]float64{
		roundRobin: 0.5, resolved(order.RoundRobin): 0.35, plain(order.IRefine): 0.25, ifocus: 0.15, ifocusR: 0.1,
	}
)

func (w workload) sized(sizes []float64) source {
	return func(rng *rand.Rand) table { return w.table(rng, sizes) }
}

func (w workload) even(groups int, rows float64) source {
	return w.sized(slices.Repeat([]float64{rows / float64(groups)}, groups))
}

func (w workload) usual() source { return w.even(10, 1e7) }

func (l *lab) report(flights string) error {
	l.audit = map[algorithm][2]float64{}
	var columns []table
	names := []string{"arr_delay", "dep_delay", "air_time"}
	for i := 0; flights != "" && i < len(names); i++ {
		t, err := carriers(flights, names[i])
		if err != nil {
			return err
		}
		columns = append(columns, t)
	}
	results := l.workloads()
	l.targets(results)
	l.activeGroups(results["mixture"])
	l.sweeps()
	if flights != "" {
		l.flights(names, columns)
	}
	l.shrunken()
	l.everyDraw()
	l.wrongOrders()
	return nil
}

const headlineRuns = 200

// A comparison is each algorithm's series on one workload.
type comparison map[algorithm]series

func (l *lab) workloads() map[string]comparison {
	l.section("Workloads", "Share of rows read.", headlineRuns)
	l.header(cells("Workload", everyAlgorithm, algorithm.String)...)
	l.row(cells("mixture in the paper, about", everyAlgorithm, func(a algorithm) string {
		if share, found := published[a]; found {
			return percent(share)
		}
		return ""
	})...)
	results := map[string]comparison{}
	for _, w := range []struct {
		name string
		workload
	}{{"mixture", mixture}, {"truncnorm", truncnorm(4, 25, 64, 100)}, {"bernoulli", bernoulli}, {"hard, γ = 1", hard(1)}} {
		all := l.measure(headlineRuns, w.usual(), everyAlgorithm...)
		l.row(cells(w.name, all, series.percentRead)...)
		results[w.name] = comparison{}
		for i, a := range everyAlgorithm {
			results[w.name][a] = all[i]
		}
	}
	return results
}

func (l *lab) targets(results map[string]comparison) {
	l.section("Targets", "A ratio is of total rows on the same tables, ± its standard error.", headlineRuns)
	l.header("Figure", "Target", "Measured", "Met")
	met := map[bool]string{true: "yes", false: "**no**"}
	for _, a := range []algorithm{roundRobin, resolved(order.RoundRobin), ifocus, ifocusR} {
		got, want := results["mixture"][a].mean(share), published[a]
		l.row(a.String()+" on mixture", "within a quarter of "+percent(want), percent(got), met[math.Abs(got-want) <= want/4])
	}
	for _, target := range []struct {
		workload string
		a, base  algorithm
		most     float64
	}{
		{"mixture", ours, ifocus, 0.5}, {"truncnorm", ours, ifocus, 0.2},
		{"bernoulli", ours, ifocus, 0.9}, {"mixture", oursR, ifocusR, 0.1},
	} {
		ratio, standardError := results[target.workload][target.a].ratio(results[target.workload][target.base])
		l.row(fmt.Sprintf("%s / %s on %s", target.a, target.base, target.workload), fmt.Sprint("at most ", target.most),
			fmt.Sprintf("%.3f ± %.3f", ratio, standardError), met[ratio <= target.most])
	}
}

func (l *lab) activeGroups(results comparison) {
	l.section("Active groups over time", "Groups still being read, on average, after so many rows of mixture.", headlineRuns)
	l.header(cells("Rows read", milestones[:], count)...)
	for _, a := range contenders {
		row := []string{a.String()}
		for i := range milestones {
			row = append(row, fmt.Sprintf("%.1f", results[a].mean(func(o outcome) float64 { return o.open[i] })))
		}
		l.row(row...)
	}
}

func (l *lab) sweeps() {
	const runs = 20
	sweep := func(title, text, column string, settings []float64, label func(float64) string, measure func(float64) []series) {
		l.section(title, "Share of rows read, "+text, runs)
		l.header(cells(column, contenders, algorithm.String)...)
		for _, x := range settings {
			l.row(cells(label(x), measure(x), series.percentRead)...)
		}
	}
	number := func(x float64) string { return fmt.Sprint(x) }
	sweep("Size", "on mixture.", "Rows", []float64{1e7, 1e8, 1e9, 1e10}, count, func(rows float64) []series {
		return l.measure(runs, workload(mixture).even(10, rows), contenders...)
	})
	sweep("Groups", "on mixture with 1e6 rows a group.", "Groups", []float64{5, 10, 20, 50}, number, func(k float64) []series {
		return l.measure(runs, workload(mixture).even(int(k), k*1e6), contenders...)
	})
	sweep("Skew", "on mixture with one large group.", "Its share", []float64{0.1, 0.5, 0.9}, percent, func(first float64) []series {
		sizes := slices.Repeat([]float64{1e7 * (1 - first) / 9}, 10)
		sizes[0] = 1e7 * first
		return l.measure(runs, workload(mixture).sized(sizes), contenders...)
	})
	sweep("Spread", "on truncnorm.", "Standard deviation", []float64{2, 5, 8, 10}, number, func(deviation float64) []series {
		return l.measure(runs, truncnorm(deviation*deviation).usual(), contenders...)
	})
	sweep("Risk", "on mixture.", "δ", []float64{0.001, 0.05, 0.5}, number, func(risk float64) []series {
		algorithms := slices.Clone(contenders)
		for i := range algorithms {
			algorithms[i].risk = risk
		}
		return l.measure(runs, workload(mixture).usual(), algorithms...)
	})
}

func (l *lab) flights(names []string, columns []table) {
	const runs = 3
	l.section("Flights", "Share of rows read to rank carriers by an average, with each row of nycflights13 repeated.", runs)
	l.header(cells("Column and rows", contenders, algorithm.String)...)
	for i, t := range columns {
		for _, rows := range []float64{1e8, 1e9, 1e10} {
			larger := t.scaled(rows)
			all := l.measure(runs, func(*rand.Rand) table { return larger }, contenders...)
			l.row(cells(fmt.Sprintf("`%s`, %s", names[i], count(rows)), all, series.percentRead)...)
		}
	}
}

func (l *lab) shrunken() {
	const runs = 50
	l.section("Shrunken intervals",
		"Runs with a wrong order (and share of rows read) when ε is divided by a factor, which voids the guarantee.", runs)
	factors := []float64{1, 1.2, 2, 4, 8, 16, 64}
	l.header(cells("Factor", factors, func(x float64) string { return fmt.Sprint(x) })...)
	for _, c := range []struct {
		name string
		algorithm
		workload
	}{{"mixture", ifocusR, mixture}, {"hard, γ = 0.1", ifocus, hard(0.1)}} {
		l.row(cells(c.String()+" on "+c.name, factors, func(factor float64) string {
			c.shrink = factor
			s := l.measure(runs, c.usual(), c.algorithm)[0]
			return fmt.Sprintf("%s (%s)", percent(s.mean(wrong)), s.percentRead())
		})...)
	}
}

func (l *lab) everyDraw() {
	const runs = 10
	l.section("Looking after every draw", "Share of rows read on mixture, to check the batches used above.", runs)
	l.header("Algorithm", "In batches", "Draw by draw")
	for _, a := range []algorithm{roundRobin, ifocus} {
		single := a
		single.everyDraw = true
		l.row(cells(a.String(), l.measure(runs, workload(mixture).usual(), a, single), series.percentRead)...)
	}
}

func (l *lab) wrongOrders() {
	fmt.Fprint(l.out, "\n## Wrong orders\n\nOver all the batched runs above with δ = 0.05 and full intervals; "+
		"some tables recur between experiments. The target is at most 5%.\n\n")
	l.header(cells("", everyAlgorithm, algorithm.String)...)
	l.row(cells("Wrong", everyAlgorithm, func(a algorithm) string { return fmt.Sprintf("%g of %g", l.audit[a][1], l.audit[a][0]) })...)
}
