package site

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
)

// Local is the Site of Parquet files on this machine. Only the methods that run SQL need its Engine.
type Local struct{ Engine *duck.Engine }

// Traits implements Site.
func (Local) Traits() Traits { return Traits{FixedKeys: true, Sorted: true, Sealed: true} }

// Rows implements Site.
func (l Local) Rows(ctx context.Context, sql string) ([][]any, error) { return l.Engine.Rows(ctx, sql) }

// Exec implements Site.
func (l Local) Exec(ctx context.Context, sql string) error { return l.Engine.Exec(ctx, sql) }

// ForOwnFiles implements Site.
func (l Local) ForOwnFiles() Site { return Local{l.Engine.ForOwnFiles()} }

// Steady implements Site.
func (Local) Steady(files catalog.Files) error { return ingest.Unchanged(files) }

// Source implements Site.
func (Local) Source(files catalog.Files, columns []duck.Column) string {
	return files.Relation(columns)
}

// Random implements Site. DuckDB's hash of several arguments correlates across
// them, so each hash here takes one integer.
func (Local) Random(salt uint64) string {
	identity := fmt.Sprintf("(%s::UBIGINT << 40) + %s::UBIGINT", duck.Name(catalog.FileColumn), duck.Name(catalog.RowColumn))
	return catalog.Uniform(fmt.Sprintf("(hash(xor(hash(%s), %d::UBIGINT)) >> 12)", identity, salt))
}

// Segments implements Site.
func (Local) Segments(dir string, segments []catalog.Segment, columns []duck.Column, own ...string) string {
	return catalog.SegmentsRelation(dir, segments, columns, own...)
}

// Numbers implements Site. One literal parses far quicker than many.
func (Local) Numbers(numbers []int64) string {
	list, _ := json.Marshal(numbers)
	return "(SELECT unnest(" + duck.Text(string(list)) + "::BIGINT[]))"
}

// NewFile implements Site.
func (Local) NewFile(kind string) string { return kind + "-" + catalog.NewName() + ".parquet" }

// Write implements Site.
func (l Local) Write(ctx context.Context, dir string, output Output) (_ *Written, err error) {
	path := filepath.Join(dir, output.File)
	sql := fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, ROW_GROUP_SIZE %d, ", output.Query, duck.Text(path), output.GroupRows)
	if output.Scratch {
		// Left to itself, DuckDB may hash the table and stream what is joined to it.
		sql = "SET disabled_optimizers = 'join_order,build_side_probe_side'; " + sql +
			"COMPRESSION uncompressed, PRESERVE_ORDER false); RESET disabled_optimizers"
	} else {
		sql += "PARQUET_VERSION V2)"
	}
	if output.Progress == nil {
		err = l.Engine.Exec(ctx, sql)
	} else {
		err = l.Engine.ExecWithProgress(ctx, sql, output.Progress)
	}
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	written := &Written{Relation: catalog.OwnReader(path), Bytes: info.Size()}
	written.Columns, err = l.Engine.Describe(ctx, "FROM "+written.Relation)
	if err != nil || output.Scratch {
		return written, err
	}
	written.Sum, err = catalog.Finish(path)
	return written, err
}

// Remove implements Site.
func (Local) Remove(_ context.Context, dir, file string) { catalog.Remove(filepath.Join(dir, file)) }

// Leftovers implements Site.
func (Local) Leftovers(context.Context, []string) ([]string, error) { return nil, nil }

// Sweep implements Site.
func (Local) Sweep(context.Context, func() ([]string, error)) error { return nil }

// Bring implements Site.
func (Local) Bring(_ context.Context, query string) (string, func(), error) {
	return "(" + query + ")", func() {}, nil
}

// Send implements Site.
func (l Local) Send(ctx context.Context, query string) (string, func(), error) {
	return l.Bring(ctx, query)
}
