package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
)

const extension = ".parquet"

// NewFile implements site.Site. The name also suits a copy on this machine.
func (s *Site) NewFile(kind string) string {
	return s.prefix + kind + "_" + catalog.NewName() + extension
}

// table is the SQL for the table that a file's name stands for.
func (s *Site) table(file string) string {
	return trino.Quoted(s.now.Remote.Schema) + "." + duck.Name(strings.TrimSuffix(file, extension))
}

// storedName names a column by its place, since connectors differ in the names that they allow.
func storedName(i int) string { return fmt.Sprint("c", i) }

// narrow reports whether a type is one that Iceberg lacks, and that is stored as an INTEGER.
func narrow(t duck.Type) bool { return t == "TINYINT" || t == "SMALLINT" || t == "UTINYINT" }

// create makes a table of a query of Trino's, and gives its relation.
func (s *Site) create(ctx context.Context, file, rows string, columns []duck.Column) (string, error) {
	err := s.cluster.Exec(ctx, "CREATE TABLE "+s.table(file)+" AS "+storable(rows, columns))
	if trino.Named(err, "SCHEMA_NOT_FOUND", "NOT_FOUND") {
		if err = s.cluster.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+trino.Quoted(s.now.Remote.Schema)); err == nil {
			err = s.cluster.Exec(ctx, "CREATE TABLE "+s.table(file)+" AS "+storable(rows, columns))
		}
	}
	if err != nil {
		return "", fmt.Errorf("cannot write samples in %s: %w", s.now.Remote.Schema, err)
	}
	return s.name(s.stored(file, columns, func(i int) int { return i }), columns), nil
}

func storable(rows string, columns []duck.Column) string {
	names, items := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		names[i], items[i] = storedName(i), storedName(i)
		if narrow(column.Type) {
			items[i] = fmt.Sprintf("CAST(%s AS INTEGER) AS %[1]s", names[i])
		}
	}
	return fmt.Sprintf("SELECT %s FROM (%s) AS stored(%s)", strings.Join(items, ", "), rows, strings.Join(names, ", "))
}

// Write implements site.Site.
func (s *Site) Write(ctx context.Context, _ string, output site.Output) (*site.Written, error) {
	rows, columns, err := s.translate(ctx, output.Query)
	if err != nil {
		return nil, err
	}
	written := &site.Written{Columns: columns}
	written.Relation, err = s.create(ctx, output.File, rows, columns)
	if err != nil || output.Scratch {
		return written, err
	}
	written.Bytes, err = s.cluster.Bytes(ctx, s.table(output.File), s.now.Remote.Iceberg)
	return written, err
}

// Remove implements site.Site.
func (s *Site) Remove(ctx context.Context, _, file string) {
	_ = s.drop(context.WithoutCancel(ctx), file)
}

func (s *Site) drop(ctx context.Context, file string) error {
	return s.cluster.Exec(ctx, "DROP TABLE IF EXISTS "+s.table(file))
}

// Leftovers lists the tables that the site has written and that are not among some files.
func (s *Site) Leftovers(ctx context.Context, kept []string) (files []string, err error) {
	rows, err := s.cluster.Rows(ctx, "SHOW TABLES FROM "+trino.Quoted(s.now.Remote.Schema)+" LIKE "+trino.Text(s.prefix+"%"))
	if trino.Named(err, "SCHEMA_NOT_FOUND") {
		return nil, nil
	}
	for _, row := range rows {
		if name, _ := row[0].(string); strings.HasPrefix(name, s.prefix) && !slices.Contains(kept, name+extension) {
			files = append(files, name+extension)
		}
	}
	return files, err
}

// Sweep implements site.Site.
func (s *Site) Sweep(ctx context.Context, kept func() ([]string, error)) error {
	files, err := kept()
	if err != nil {
		return err
	}
	files, err = s.Leftovers(ctx, files)
	for _, file := range files {
		err = errors.Join(err, s.drop(ctx, file))
	}
	if err != nil {
		return fmt.Errorf("its samples are still in %s: %w", s.now.Remote.Schema, err)
	}
	return nil
}

// Bring implements site.Site.
func (s *Site) Bring(ctx context.Context, query string) (string, func(), error) {
	translated, columns, err := s.translate(ctx, query)
	if err != nil {
		return "", nil, err
	}
	table, types := duck.Name("ballpark:brought "+catalog.NewName()), make([]duck.Type, len(columns))
	for i, column := range columns {
		types[i] = column.Type
	}
	release := func() { _ = s.engine.Exec(context.WithoutCancel(ctx), "DROP TABLE IF EXISTS "+table) }
	var batch [][]any
	flush := func() error {
		rows := batch
		batch = nil
		return s.engine.Exec(ctx, "INSERT INTO "+table+" "+duck.Values(rows, types))
	}
	if err = s.engine.Exec(context.WithoutCancel(ctx), "CREATE TABLE "+table+" AS "+catalog.Nothing(columns)); err == nil {
		err = explain(s.cluster.Each(ctx, translated, columns, func(row []any) error {
			batch = append(batch, row)
			if len(batch) < 1<<14 {
				return nil
			}
			return flush()
		}))
	}
	if err == nil {
		err = flush()
	}
	if err != nil {
		release()
	}
	return table, release, err
}

// mostSent is the most bytes of values in one statement. By default Trino refuses one of a million characters.
const mostSent = 400_000

// Send implements site.Site, for columns whose text both engines read alike.
func (s *Site) Send(ctx context.Context, query string) (relation string, release func(), err error) {
	columns, err := s.engine.Describe(ctx, query)
	if err != nil {
		return "", nil, err
	}
	rows, err := s.engine.Rows(ctx, "SELECT COLUMNS(*)::VARCHAR FROM ("+query+")")
	if err != nil {
		return "", nil, err
	}
	items := make([]string, len(columns))
	for i, column := range columns {
		holder, _ := trino.TypeFor(column.Type)
		items[i] = fmt.Sprintf("CAST(cells[%d] AS %s)", i+1, holder)
	}
	file := s.NewFile("sent")
	release = func() { s.Remove(ctx, "", file) }
	for err == nil && (len(rows) > 0 || relation == "") {
		var batch []string
		for size := 0; len(rows) > 0 && size < mostSent; rows = rows[1:] {
			cells, _ := json.Marshal(rows[0])
			batch = append(batch, string(cells))
			size += len(cells)
		}
		values := fmt.Sprintf("SELECT %s FROM UNNEST(CAST(json_parse(%s) AS ARRAY(ARRAY(VARCHAR)))) AS sent(cells)",
			strings.Join(items, ", "), trino.Text("["+strings.Join(batch, ",")+"]"))
		if relation == "" {
			relation, err = s.create(ctx, file, values, columns)
		} else {
			err = s.cluster.Exec(ctx, "INSERT INTO "+s.table(file)+" "+storable(values, columns))
		}
	}
	if err != nil {
		release()
	}
	return relation, release, err
}
