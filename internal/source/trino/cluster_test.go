package trino_test

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/source/trino/trinotest"
)

func TestValuesAndTypesAreDuckDBs(t *testing.T) {
	lake := trinotest.New(t)
	const row = `SELECT true AS b, 7 AS i, -9223372036854775807 AS l, 0.1::FLOAT AS f, 'inf'::DOUBLE AS x, -0.50 AS d, 1e30::DECIMAL(38,2) AS wide,
		'it''s 😀' AS "odd: name", DATE '1969-12-31' AS day, TIMESTAMP '2024-03-10 02:30:00.000001' AS ts, TIMESTAMPTZ '2024-01-01 00:00:00.123456+05' AS tz, NULL::DATE AS none`
	table := lake.Load(trinotest.Iceberg, "t", row)
	if columns, err := lake.Describe(t.Context(), table.Name); err != nil || !reflect.DeepEqual(columns, table.Columns) {
		t.Errorf("got %v, %v; want %v", columns, err, table.Columns)
	}
	want, err := lake.Engine.Rows(t.Context(), row)
	if got := lake.Run("SELECT * FROM %s", table.Name); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v; want %#v, %v", got, want, err)
	}

	wide, err := lake.RowsAs(t.Context(), "SELECT DECIMAL '5', DECIMAL '5'", []duck.Column{{Type: "HUGEINT"}, {Type: "DECIMAL(1,0)"}})
	if err != nil || wide[0][0] != int64(5) || wide[0][1] != duck.Decimal("5") {
		t.Errorf("got %#v, %v", wide, err)
	}
	if _, err := lake.Query(duck.WithResultLimit(t.Context(), 1000), "SELECT * FROM UNNEST(sequence(1, 1000))", nil); !errors.Is(err, duck.ErrTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
}

// endless starts a query that keeps every worker busy, and returns once it is running.
func endless(ctx context.Context, t *testing.T, lake *trinotest.Lake) (state func() any, ended <-chan error) {
	t.Helper()
	table := lake.Load(trinotest.Hive, "t", "SELECT range AS a FROM range(1000)")
	for range 7 {
		table.Append("SELECT range AS a FROM range(1000)")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	t.Cleanup(cancel)
	mark, done := catalog.NewName(), make(chan error, 1)
	go func() {
		rows, err := lake.Rows(ctx, "SELECT '"+mark+"', a, sum(sin(c)) FROM "+table.Name+", UNNEST(sequence(a, a + 9000)) AS _(b), UNNEST(sequence(b, b + 9000)) AS _(c) GROUP BY a")
		if rows != nil {
			t.Errorf("got part of an answer: %v", rows)
		}
		done <- err
	}()
	state = func() any {
		return lake.Run("SELECT max(state) FROM system.runtime.queries WHERE starts_with(query, 'SELECT ''%s')", mark)[0][0]
	}
	for state() != "RUNNING" {
		select {
		case err := <-done:
			t.Fatal(err)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return state, done
}

func TestACancelReachesTheCluster(t *testing.T) {
	lake := trinotest.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	state, ended := endless(ctx, t, lake)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	// Left alone, the cluster would give up on its client only after five minutes.
	for tries := 0; state() != "FAILED"; tries++ {
		if time.Sleep(100 * time.Millisecond); tries > 300 {
			t.Fatal("the query is still running")
		}
	}
}

func TestALostWorkerIsAnError(t *testing.T) {
	lake := trinotest.Alone(t)
	_, ended := endless(t.Context(), t, lake)
	trinotest.Script(t, "kill", "2")
	revived := make(chan struct{})
	go func() {
		defer close(revived)
		trinotest.Script(t, "revive", "2")
	}()
	err := <-ended
	<-revived
	if failure, ok := errors.AsType[*trino.Error](err); !ok || failure.Kind != trino.LostWorker {
		t.Errorf("got %#v", err)
	}
	if rows := lake.Run("SELECT count(*) FROM %s.t", lake.Schema(trinotest.Hive)); rows[0][0] != int64(8000) {
		t.Errorf("afterwards: %v", rows)
	}
}
