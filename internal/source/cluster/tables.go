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

// unportable reports whether a type is one that some connectors lack, or would round.
func unportable(t duck.Type) bool { return strings.HasPrefix(string(t), "TIME") || t == duck.UUID }

// asText reports whether the sample schema must keep a type's values as text. Iceberg has all such types
// but nanoseconds, and a Hive catalog those of its own tables.
func (s *Site) asText(ctx context.Context, t duck.Type) (bool, error) {
	if !unportable(t) {
		return false, nil
	}
	remote := s.now.Remote
	if s.connector.Load() == nil {
		connector, err := s.cluster.Connector(ctx, remote.Schema)
		if err != nil {
			return false, err
		}
		s.connector.Store(&connector)
	}
	switch *s.connector.Load() {
	case trino.IcebergConnector:
		return t == duck.TimestampNS, nil
	case trino.HiveConnector:
		return remote.Iceberg || remote.Delta != nil || trino.CatalogOf(remote.Schema) != trino.CatalogOf(remote.Table), nil
	default:
		return true, nil
	}
}

// create makes a table of a query of Trino's, and gives its relation.
func (s *Site) create(ctx context.Context, file, rows string, columns []duck.Column) (string, error) {
	query, err := s.storable(ctx, rows, columns)
	if err == nil {
		err = s.createAs(ctx, file, query)
	}
	if err != nil {
		return "", err
	}
	return s.name(s.stored(file, columns, func(i int) int { return i }), columns), nil
}

func (s *Site) createAs(ctx context.Context, file, query string) error {
	err := s.cluster.Exec(ctx, "CREATE TABLE "+s.table(file)+" AS "+query)
	if trino.Named(err, "SCHEMA_NOT_FOUND", "NOT_FOUND") {
		if err = s.cluster.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+trino.Quoted(s.now.Remote.Schema)); err == nil {
			err = s.cluster.Exec(ctx, "CREATE TABLE "+s.table(file)+" AS "+query)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write samples in %s: %w", s.now.Remote.Schema, err)
	}
	return nil
}

// insert adds the rows of a query of Trino's to a table that create has made.
func (s *Site) insert(ctx context.Context, file, rows string, columns []duck.Column) error {
	query, err := s.storable(ctx, rows, columns)
	if err != nil {
		return err
	}
	return s.cluster.Exec(ctx, "INSERT INTO "+s.table(file)+" "+query)
}

// storable gives a query the names and the types that the sample schema can hold.
func (s *Site) storable(ctx context.Context, rows string, columns []duck.Column) (string, error) {
	names, items := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		names[i], items[i] = storedName(i), storedName(i)
		switch text, err := s.asText(ctx, column.Type); {
		case err != nil:
			return "", err
		case text:
			items[i] = fmt.Sprintf("CAST(%s AS VARCHAR) AS %[1]s", names[i])
		case narrow(column.Type):
			items[i] = fmt.Sprintf("CAST(%s AS INTEGER) AS %[1]s", names[i])
		}
	}
	return fmt.Sprintf("SELECT %s FROM (%s) AS stored(%s)", strings.Join(items, ", "), rows, strings.Join(names, ", ")), nil
}

// Write implements site.Site.
func (s *Site) Write(ctx context.Context, _ string, output site.Output) (*site.Written, error) {
	written := &site.Written{}
	err := s.run(ctx, output.Query, func(rows string, columns []duck.Column) (err error) {
		written.Columns = columns
		written.Relation, err = s.create(ctx, output.File, rows, columns)
		return err
	})
	if err != nil || output.Scratch {
		return written, err
	}
	written.Bytes, err = s.cluster.Bytes(ctx, s.table(output.File))
	return written, err
}

// Remove implements site.Site.
func (s *Site) Remove(ctx context.Context, _, file string) {
	_ = s.drop(context.WithoutCancel(ctx), file)
}

func (s *Site) drop(ctx context.Context, file string) error {
	return s.cluster.Exec(ctx, "DROP TABLE IF EXISTS "+s.table(file))
}

// Leftovers implements site.Site. A lookup is none, since another process may be using it.
func (s *Site) Leftovers(ctx context.Context, kept []string) ([]string, error) {
	files, err := s.unkept(ctx, kept)
	return slices.DeleteFunc(files, func(file string) bool { return strings.HasPrefix(file, s.prefix+lookupKind) }), err
}

// unkept lists the tables that the site has written and that are not among some files.
func (s *Site) unkept(ctx context.Context, kept []string) (files []string, err error) {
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
	files, err = s.unkept(ctx, files)
	for _, file := range files {
		s.lookups.forgetIn(s.table(file))
		err = errors.Join(err, s.drop(ctx, file))
	}
	if err != nil {
		return fmt.Errorf("its samples are still in %s: %w", s.now.Remote.Schema, err)
	}
	return nil
}

// Bring implements site.Site.
func (s *Site) Bring(ctx context.Context, query string) (table string, release func(), err error) {
	err = s.run(ctx, query, func(translated string, columns []duck.Column) (err error) {
		table, release, err = s.bring(ctx, translated, columns)
		return err
	})
	return table, release, explain(err)
}

func (s *Site) bring(ctx context.Context, translated string, columns []duck.Column) (_ string, _ func(), err error) {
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
		err = s.cluster.Each(ctx, translated, columns, func(row []any) error {
			batch = append(batch, row)
			if len(batch) < 1<<14 {
				return nil
			}
			return flush()
		})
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
			err = s.insert(ctx, file, values, columns)
		}
	}
	if err != nil {
		release()
	}
	return relation, release, err
}
