package server_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server"
)

// needs skips a test for which something is not installed, unless BALLPARK_REQUIRE_CLIENTS is set.
func needs(t *testing.T, what string, missing error) {
	t.Helper()
	if missing != nil && os.Getenv("BALLPARK_REQUIRE_CLIENTS") != "" {
		t.Fatalf("%s: %v", what, missing)
	} else if missing != nil {
		t.Skipf("%s: %v", what, missing)
	}
}

// mixedRows is a query, in SQL that both engines read alike, for a table with NULLs, zeros, halves and odd text.
func mixedRows() string {
	rng := rand.New(rand.NewPCG(1, 2))
	among := func(choices ...string) func() string {
		return func() string { return choices[rng.IntN(len(choices))] }
	}
	number := func(reach int, unit float64) func() string {
		return func() string { return strconv.FormatFloat(float64(rng.IntN(2*reach+1)-reach)*unit, 'g', 12, 64) }
	}
	moment := func() string {
		return fmt.Sprintf("%d-%02d-%02d %s", 1999+rng.IntN(4)*rng.IntN(9), 1+rng.IntN(12), 1+rng.IntN(28),
			among("00:00:00", "23:59:59.5", "02:30:00", "12:00:00.123456", "07:45:10", "18:05:59")())
	}
	columns := []struct {
		name, kind string
		draw       func() string
	}{
		{"s", "SMALLINT", number(300, 1)}, {"i", "INTEGER", number(20, 1)}, {"j", "INTEGER", number(3000, 1)},
		{"b", "BIGINT", number(90_000, 100_003)}, {"n", "DECIMAL(9,2)", number(900, 0.05)}, {"m", "DECIMAL(12,3)", number(9000, 0.005)},
		{"f", "DOUBLE PRECISION", number(60, 0.25)}, {"g", "DOUBLE PRECISION", number(99_999, 0.001)}, {"r", "REAL", number(50, 0.1)},
		{"k", "TEXT", among("a", "b", "B", "c")},
		{"w", "TEXT", among("", " pad ", "cdn_1", "cdnX1", "50%", `a\b`, "it''s", "Straße 12", "é,ü,", "N123AA", "one two", "a,b,c", "x\ny", "NULL")},
		{"p", "BOOLEAN", among("true", "false")}, {"d", "DATE", func() string { return moment()[:10] }},
		{"ts", "TIMESTAMP", moment}, {"tz", "TIMESTAMPTZ", func() string { return moment() + "+00" }},
	}
	items, names := []string{"id"}, []string{"id"}
	for _, c := range columns {
		items, names = append(items, fmt.Sprintf("CAST(%s AS %s) AS %[1]s", c.name, c.kind)), append(names, c.name)
	}
	rows := make([]string, 120)
	for id := range rows {
		row := []string{strconv.Itoa(id)}
		for _, c := range columns {
			row = append(row, map[bool]string{true: "NULL", false: "'" + c.draw() + "'"}[rng.IntN(10) == 0])
		}
		rows[id] = "(" + strings.Join(row, ", ") + ")"
	}
	return fmt.Sprintf("SELECT %s FROM (VALUES %s) AS v(%s)", strings.Join(items, ", "), strings.Join(rows, ", "), strings.Join(names, ", "))
}

const mixedZone = "America/New_York"

// newMixedLab connects to a server that also has mixedRows, as the table t.
func newMixedLab(t *testing.T) *pgconn.PgConn {
	l := newLab(t, server.Config{Log: quiet})
	must(l.db.Add(t.Context(), "t", []string{l.write("t/a", mixedRows())}, ballpark.AddOptions{}))
	return l.connect(l.settings("timezone=" + mixedZone)).PgConn()
}

// newOracle connects to the real PostgreSQL that BALLPARK_POSTGRES names, and gives it the same table for the session.
func newOracle(t *testing.T) *pgconn.PgConn {
	url := os.Getenv("BALLPARK_POSTGRES")
	if url == "" {
		needs(t, "PostgreSQL", fmt.Errorf("set BALLPARK_POSTGRES to what scripts/postgres start prints"))
	}
	conn := must(pgx.Connect(t.Context(), url))
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	must(conn.Exec(t.Context(), "SET TimeZone = '"+mixedZone+"'; CREATE TEMP TABLE t AS "+mixedRows()))
	return conn.PgConn()
}

// An outcome is what the last of some statements gives, as text.
type outcome struct {
	fields []pgconn.FieldDescription
	rows   [][][]byte
	err    error
}

func ask(t *testing.T, conn *pgconn.PgConn, sql string) (o outcome) {
	reader := conn.Exec(t.Context(), sql)
	for reader.NextResult() {
		o.fields = slices.Clone(reader.ResultReader().FieldDescriptions())
		o.rows = reader.ResultReader().Read().Rows
	}
	o.err = reader.Close()
	return o
}

var typeNames = pgtype.NewMap()

func (o outcome) header() string {
	var columns []string
	for _, f := range o.fields {
		name := "text"
		if known, found := typeNames.TypeForOID(f.DataTypeOID); found {
			name = known.Name
		}
		columns = append(columns, f.Name+":"+name)
	}
	return strings.Join(columns, " ")
}

// digits says how many of a column's are compared. Sums of floats depend on their order, and a quotient has 15.
func (o outcome) digits(c int) int {
	return map[uint32]int{pgtype.NumericOID: 12, pgtype.Float8OID: 11, pgtype.Float4OID: 4}[o.fields[c].DataTypeOID]
}

func (o outcome) String() string {
	if o.err != nil {
		return "error " + stateOf(nil, o.err)
	}
	lines := []string{o.header()}
	for _, row := range o.rows {
		cells := make([]string, len(row))
		for c, cell := range row {
			cells[c] = strings.ReplaceAll(string(cell), "\n", "⏎")
			if x, err := strconv.ParseFloat(cells[c], 64); cell == nil {
				cells[c] = "∅"
			} else if err == nil && o.digits(c) > 0 {
				cells[c] = strconv.FormatFloat(x+0, 'g', o.digits(c), 64)
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, " ¦ ")
}

// difference describes the first between two outcomes with rows, or is blank.
func (o outcome) difference(want outcome) string {
	if o.header() != want.header() || len(o.rows) != len(want.rows) {
		return fmt.Sprintf("%d rows of %s, want %d of %s", len(o.rows), o.header(), len(want.rows), want.header())
	}
	for r, row := range o.rows {
		for c, cell := range row {
			other := want.rows[r][c]
			x, _ := strconv.ParseFloat(string(cell), 64)
			y, _ := strconv.ParseFloat(string(other), 64)
			near := o.digits(c) > 0 && math.Abs(x-y) <= math.Pow10(1-o.digits(c))*max(math.Abs(y), 1)
			if (cell == nil) != (other == nil) || string(cell) != string(other) && !near {
				return fmt.Sprintf("row %d is %q, want %q", r, row, want.rows[r])
			}
		}
	}
	return ""
}
