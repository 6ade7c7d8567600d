package coverage

import "testing"

const latencies = `i % 3 AS k, 100 * exp(z(i, 0)) AS ms, ms::INT AS whole, ms::DECIMAL(12, 2) AS price, ms::FLOAT AS single,
	7e0 AS flat, if(i % 10 = 0, 'inf', ms) AS odd, [i % 5, 1] AS pair`

func TestApproxQuantileIsEstimatedAsTheTrueOne(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(400_000, latencies)
	const sketched = `SELECT k, approx_quantile(ms, 0.9) AS a, approx_quantile(whole, 0.5) FILTER (ms > 50) AS b,
		approx_quantile(price, [0.25, 0.75])[2] AS c, approx_quantile(single, 0.1) AS d FROM t GROUP BY k`
	truth := claim(`SELECT k, quantile_cont(ms, 0.9) AS a, quantile_disc(whole, 0.5) FILTER (ms > 50) AS b,
		quantile_disc(price, 0.75) AS c, quantile_disc(single, 0.1)::DOUBLE AS d FROM t GROUP BY k`, 1, 0.1)
	answer := l.Query(sketched + " ERROR WITHIN 10% AT CONFIDENCE 99.9%")
	if fault := l.Fault(truth, answer); fault != "" || answer.Exact {
		t.Errorf("%s: %v", fault, answer.Notes)
	}
	for c, want := range l.Exactly(sketched).Columns {
		if got := answer.Columns[c]; got.Type != string(want.Type) {
			t.Errorf("column %v, want %v", got, want)
		}
	}
	if answer := l.Query("SELECT approx_quantile(flat, 0.5) FROM t ERROR WITHIN 10%"); answer.Exact || answer.Rows[0][0] != 7.0 {
		t.Errorf("a constant gave %v, exact %v", answer.Rows, answer.Exact)
	}
	// The sketch passes over infinite values, which a true quantile counts.
	if answer := l.Query("SELECT approx_quantile(odd, 0.5) FROM t ERROR WITHIN 10%"); !answer.Exact {
		t.Errorf("infinite values gave the estimate %v", answer.Rows)
	}
}

func TestOneQuantileOfAListIsEstimated(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(400_000, latencies)
	for _, items := range []string{
		"quantile_cont(ms, [0.1, 0.5, 0.9])[1], quantile_cont(ms, [0.1, 0.5, 0.9])[-1]",
		"(quantile_disc(whole, [0, 0.5]) FILTER (ms > 100))[1 + 1]",
		"quantile(price, [0.25, 0.75])[2] - quantile(price, [0.25, 0.75])[1]",
		"(percentile_cont([0.5, 0.9]) WITHIN GROUP (ORDER BY whole))[2]",
	} {
		l.Estimated(claim("SELECT k, "+items+" FROM t GROUP BY k", 1, 0.1))
	}
	for _, item := range []string{
		"quantile_cont(ms, [0.1, 0.9])", "quantile_cont(ms, [0.1, 0.9])[3]", "quantile_cont(ms, [0.1, 0.9])[0]", "quantile_cont(ms, [0.1, 0.9])[k + 1]",
		"quantile_cont(ms, [0.1, 0.9])[1:1]", "quantile_cont(ms, [-0.1, -0.9])[1]", "quantile_disc(DISTINCT whole, [0.1, 0.9])[1]", "quantile_disc(pair, 0.5)[1]",
	} {
		l.Exact(claim("SELECT k, "+item+" FROM t GROUP BY k", 1, 0.1))
	}
}
