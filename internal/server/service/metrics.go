package service

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ballpark-sql/ballpark"
)

// Metrics counts what a server does, and serves the counts to Prometheus.
type Metrics struct {
	http.Handler
	// Connections is the number of open Postgres connections.
	Connections prometheus.Gauge
	// Refreshes counts the background refreshes, by outcome.
	Refreshes *prometheus.CounterVec

	queries, denied *prometheus.CounterVec
	seconds         *prometheus.HistogramVec
	running         prometheus.Gauge
	rowsRead        prometheus.Counter
}

func newMetrics(gate *ballpark.Gate) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("ballpark_", registry))
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	held := prometheus.GaugeOpts{Name: "held_bytes", Help: "Memory held for requests and results."}
	add.NewGaugeFunc(held, func() float64 {
		bytes, _ := gate.Held()
		return float64(bytes)
	})
	return &Metrics{
		Handler:     promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		Connections: add.NewGauge(prometheus.GaugeOpts{Name: "postgres_connections", Help: "Open Postgres connections."}),
		Refreshes:   counters("refreshes_total", "Background refreshes of a table's samples.", "outcome"),
		queries:     counters("queries_total", "Statements, by outcome: estimated, exact or an error's code.", "protocol", "outcome"),
		denied:      counters("denied_total", "Requests and connections with a wrong token.", "protocol"),
		running:     add.NewGauge(prometheus.GaugeOpts{Name: "queries_running", Help: "Statements in progress."}),
		rowsRead:    add.NewCounter(prometheus.CounterOpts{Name: "rows_read_total", Help: "Rows scanned for answers."}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "query_seconds", Help: "Time from a statement's text to its answer.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 17),
		}, []string{"protocol"}),
	}
}

func (m *Metrics) observe(protocol Protocol, outcome string, elapsed time.Duration, answer *ballpark.Answer) {
	m.queries.WithLabelValues(string(protocol), outcome).Inc()
	m.seconds.WithLabelValues(string(protocol)).Observe(elapsed.Seconds())
	if answer != nil {
		m.rowsRead.Add(float64(answer.Stats.RowsRead))
	}
}
