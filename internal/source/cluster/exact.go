package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/source/translate"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
)

const errUnreadable = translate.Untranslatable("DuckDB would have to read the table itself, as for a PIVOT")

// Definition implements home.Home. It has the table's columns, so that queries bind. If DuckDB
// reads it all the same, it fails rather than pass for empty.
func (*Home) Definition(now *catalog.Snapshot) string {
	failure := "error(" + duck.Text(errUnreadable.Error()) + " || repeat(' ', range))::VARCHAR"
	items := make([]string, len(now.Columns))
	for i, column := range now.Columns {
		items[i] = failure + "::" + string(column.Type) + " AS " + duck.Name(column.Name)
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM range(1) WHERE " + failure + " = ''"
}

// A placement says where an exact query runs, and has the SQL that the cluster would run.
type placement struct {
	sql     string
	columns []duck.Column
	// tables are the tables that the query was found to read.
	tables []home.Table
	// here says that the query reads tables on the cluster. If not, DuckDB runs the query, which may only
	// mention such a table, or describe it.
	here bool
	// refusal is why it could not be translated.
	refusal error
}

func (h *Home) translate(ctx context.Context, e home.Exact) (t placement, err error) {
	if _, err := h.engine.Describe(ctx, e.SQL); err != nil {
		return t, err
	}
	t.sql, t.columns, t.refusal = translate.Query(ctx, h.engine, h.binder, e.SQL, func(name string) (*translate.Table, error) {
		i := slices.IndexFunc(e.Mentioned, func(table home.Table) bool { return catalog.SameName(table.Table.Name, name) })
		if i < 0 {
			return nil, nil
		}
		table := e.Mentioned[i]
		t.tables = append(t.tables, table)
		t.here = t.here || !table.Home.Embedded()
		if first := t.tables[0]; table.Home != first.Home {
			return nil, fmt.Errorf("a query runs in one place, but %s is %s and %s is %s",
				first.Table.Name, first.Home, table.Table.Name, table.Home)
		}
		if table.Home.Embedded() {
			return &translate.Table{Columns: table.Columns}, nil
		}
		return &translate.Table{Columns: table.Columns, Rows: trino.Whole(table.Snapshot)}, nil
	})
	if t.here {
		return t, t.refusal
	}
	if t.refusal != nil { // it stopped early, so any table may be read
		t.tables = slices.DeleteFunc(slices.Clone(e.Mentioned), func(table home.Table) bool { return !table.Home.Embedded() })
	}
	return t, nil
}

// Run implements home.Home.
func (h *Home) Run(ctx context.Context, e home.Exact) (result *duck.Result, read catalog.Snapshots, err error) {
	t, err := h.translate(ctx, e)
	switch {
	case err != nil:
		return nil, nil, err
	case t.here:
		owner, _ := t.tables[0].Home.(*Home) // the query may mention tables of several clusters
		result, err = owner.cluster.Query(ctx, t.sql, t.columns)
	default:
		result, err = h.engine.Query(ctx, e.SQL)
		if err != nil && t.refusal != nil && h.refersToCluster(ctx, e) {
			err = t.refusal
		}
	}
	return result, home.Snapshots(t.tables), err
}

// Check implements home.Home.
func (h *Home) Check(ctx context.Context, e home.Exact) error {
	t, err := h.translate(ctx, e)
	if err == nil && t.refusal != nil && h.refersToCluster(ctx, e) {
		return t.refusal
	}
	return err
}

// refersToCluster reports whether a query that binds needs a table on a cluster to do so. DuckDB
// binds a WITH query only where it is used, so it is given one that cannot be bound in place of each.
func (h *Home) refersToCluster(ctx context.Context, e home.Exact) bool {
	var unbindable []string
	for _, table := range e.Mentioned {
		if !table.Home.Embedded() {
			unbindable = append(unbindable, duck.Name(table.Table.Name)+" AS (SELECT "+duck.Name(catalog.RowColumn)+")")
		}
	}
	_, err := h.engine.Describe(ctx, e.Query.Over(strings.Join(unbindable, ", ")))
	failure, ok := errors.AsType[*duck.Error](err)
	return ok && failure.Kind == "Binder"
}

// Outdated implements home.Home.
func (*Home) Outdated(err error) bool {
	return trino.Named(err, "COLUMN_NOT_FOUND", "INVALID_ARGUMENTS",
		"HIVE_FILE_NOT_FOUND", "HIVE_CANNOT_OPEN_SPLIT", "ICEBERG_CANNOT_OPEN_SPLIT")
}
