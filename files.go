package ballpark

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// tableFor finds the table that can stand for a file or a glob in FROM. If there is none, it advises how to get one.
func (q *query) tableFor(ctx context.Context, path string) (table string, _ error) {
	manifest, err := q.db.manifest()
	if err != nil {
		return "", err
	}
	files := q.db.filesAt(ctx, path)
	if files == nil {
		return "", ctx.Err() // DuckDB says what is wrong with the path
	}
	advice := fmt.Sprintf("to estimate it, add it as a table: ballpark add %s %s", suggestedName(path), shellQuoted(path))
	for _, t := range manifest.Tables {
		if !slices.ContainsFunc(t.Sources, func(s catalog.Source) bool { return s.Covers(files[0]) }) {
			continue
		}
		now, err := q.db.tables.Now(ctx, t.Name, true)
		if err != nil || now.Snapshot == nil || !slices.Equal(files, namesOf(now.Files)) {
			continue
		}
		if len(now.Copies()) == 0 && t.Lake == nil && q.db.readsAlike(ctx, path, now.Snapshot) {
			q.noteFile("%s was read as the table %s, which has just those files", path, t.Name)
			return t.Name, nil
		}
		advice = fmt.Sprintf("the table %s has those files, but may read their columns otherwise; to estimate them, name it in FROM", t.Name)
	}
	q.noteFile("%s was read in full; %s", path, advice)
	return "", ctx.Err()
}

// noteFile says a thing once, however often the query names the file.
func (q *query) noteFile(format string, args ...any) {
	if note := (Note{NoteFile, fmt.Sprintf(format, args...)}); !slices.Contains(q.notes, note) {
		q.notes = append(q.notes, note)
	}
}

// filesAt lists the absolute paths that DuckDB would read for a file or a glob, in order.
func (db *DB) filesAt(ctx context.Context, path string) (files []string) {
	rows, _ := db.engine.Rows(ctx, "FROM glob("+duck.Text(path)+")")
	for _, row := range rows {
		file, err := filepath.Abs(fmt.Sprint(row[0]))
		if err != nil {
			return nil
		}
		files = append(files, file)
	}
	slices.Sort(files)
	return files
}

func namesOf(files catalog.Files) (names []string) {
	for _, file := range files {
		names = append(names, file.Name())
	}
	slices.Sort(names)
	return names
}

// readsAlike reports whether DuckDB gives the files at a path the columns that they have as a table.
func (db *DB) readsAlike(ctx context.Context, path string, table *catalog.Snapshot) bool {
	sql := "FROM read_parquet(" + duck.Text(path) + ")"
	columns, err := db.executor.Binder.Describe(ctx, table.Version()+sql, func() string { return sql })
	return err == nil && slices.Equal(columns, table.Columns)
}

var notWord = regexp.MustCompile(`\W+`)

// suggestedName makes a table's name from that of a file, or of the folder that a glob searches.
func suggestedName(path string) string {
	name, _, _ := strings.Cut(filepath.Base(catalog.Source{Path: path}.Fixed()), ".")
	name = strings.Trim(notWord.ReplaceAllString(name, "_"), "_")
	if name == "" || name[0] <= '9' {
		return "data"
	}
	return name
}

func shellQuoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
