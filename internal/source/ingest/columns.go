package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// typeColumns gives the table the columns of all its files, then those of their folders. Each
// gets a type that holds every value of every file. If none does, the error names two of them.
func (s *survey) typeColumns(ctx context.Context) error {
	now := s.now
	if !s.table.Unchecked && len(now.Fresh) == 0 && len(now.Known) == len(s.table.Files) {
		now.Columns = s.table.Columns
		return nil
	}
	var fine []duck.Column
	for _, holders := range s.holders() {
		typ, err := s.commonType(ctx, holders)
		if err != nil {
			return err
		}
		if err := s.checkCodes(ctx, holders); err != nil {
			return err
		}
		now.Columns = append(now.Columns, duck.Column{Name: holders[0].Name, Type: typ})
		if slices.ContainsFunc(holders, func(h holder) bool { return h.Type == catalog.FineNanoseconds }) {
			fine = append(fine, duck.Column{Name: catalog.NanosecondsOf(holders[0].Name), Type: duck.BigInt})
		}
	}
	if len(now.Columns) == 0 {
		return fmt.Errorf("%s: the file has no rows, and no header", now.Files[0].Name())
	}
	if err := s.addFolderColumns(ctx); err != nil {
		return err
	}
	for _, column := range fine {
		if _, taken := catalog.FindColumn(now.Columns, column.Name); !taken {
			now.Columns = append(now.Columns, column)
		}
		// Samples take a new column to be NULL in the files that they know, and this one is not.
		if _, old := catalog.FindColumn(s.table.Columns, column.Name); !old {
			now.Known, now.Fresh = nil, now.Files
		}
	}
	return duck.CheckWidth(len(now.Columns))
}

// A holder is some files of one layout, and one of their columns.
type holder struct {
	duck.Column
	files catalog.Files
	// checked says that the table's recorded type is known to hold their values.
	checked bool
}

// foldName is equal for the names that catalog.SameName takes for one.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}

// holders lists the holders of each column. The columns come in the order in which the files first have them.
func (s *survey) holders() (byColumn [][]holder) {
	type group struct {
		layout  string
		checked bool
	}
	known := map[string]bool{}
	for _, file := range s.now.Known {
		known[file.Path] = !s.table.Unchecked
	}
	var groups []group
	files := map[group]catalog.Files{}
	anyRows := s.now.Files.Rows() > 0
	for _, file := range s.now.Files {
		if file.Origin != "" && file.Rows == 0 && anyRows {
			continue // its only line need not be a header: it may say that an export found nothing
		}
		g := group{file.Layout, known[file.Path]}
		if files[g] == nil {
			groups = append(groups, g)
		}
		files[g] = append(files[g], file)
	}
	index := map[string]int{}
	for _, g := range groups {
		for _, column := range *files[g][0].Columns {
			at, seen := index[foldName(column.Name)]
			if !seen {
				at, index[foldName(column.Name)] = len(byColumn), len(byColumn)
				byColumn = append(byColumn, nil)
			}
			byColumn[at] = append(byColumn[at], holder{column, files[g], g.checked})
		}
	}
	return byColumn
}

// A folderColumn is the values that folders give to one column, each with a file that has it.
type folderColumn struct {
	name   string
	values map[string]catalog.File
}

// addFolderColumns appends the columns that only folders have, by name. A column that some files have
// themselves keeps its type, which must then suit the folders.
func (s *survey) addFolderColumns(ctx context.Context) error {
	found := map[string]*folderColumn{}
	for _, file := range s.now.Files {
		for _, v := range file.FolderValues() {
			key := foldName(v.Column)
			if found[key] == nil {
				found[key] = &folderColumn{v.Column, map[string]catalog.File{}}
			}
			if !v.Blank() {
				found[key].values[v.Text] = file
			}
		}
	}
	byName := func(a, b *folderColumn) int { return strings.Compare(a.name, b.name) }
	for _, c := range slices.SortedFunc(maps.Values(found), byName) {
		texts := slices.Sorted(maps.Keys(c.values))
		own, inFiles := catalog.FindColumn(s.now.Columns, c.name)
		if !inFiles {
			s.now.Columns = append(s.now.Columns, duck.Column{Name: c.name, Type: folderType(texts)})
		} else if err := s.checkFolders(ctx, own, c, texts); err != nil {
			return err
		}
	}
	return nil
}

// checkFolders refuses a folder's value that a column of the files cannot hold.
func (s *survey) checkFolders(ctx context.Context, own duck.Column, c *folderColumn, texts []string) error {
	if len(texts) == 0 {
		return nil
	}
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = duck.Text(text)
	}
	misfit := fmt.Sprintf("TRY_CAST(v AS %s) IS NULL", own.Type)
	if own.Type.Numeric() { // a cast would round
		misfit += fmt.Sprintf(" OR TRY_CAST(v AS %s)::VARCHAR::DOUBLE <> TRY_CAST(v AS DOUBLE)", own.Type)
	} else if own.Type == duck.Date { // or drop the time of day
		misfit += " OR TRY_CAST(v AS DATE) <> TRY_CAST(v AS TIMESTAMP)"
	}
	rows, err := s.engine.Rows(ctx, "FROM unnest(["+strings.Join(quoted, ", ")+"]) t(v) WHERE "+misfit+" LIMIT 1")
	if err != nil || len(rows) == 0 {
		return err
	}
	holds := slices.IndexFunc(s.now.Files, func(f catalog.File) bool {
		_, has := catalog.FindColumn(*f.Columns, own.Name)
		return has
	})
	text, _ := rows[0][0].(string)
	return fmt.Errorf("column %s is %s in %s, and %q in the folder of %s; rename the folder, or rewrite a file",
		own.Name, own.Type, s.now.Files[holds].Name(), text, c.values[text].Name())
}

var wholeNumber = memo.Regexp(`^(0|-?[1-9]\d*)$`)

// folderType is the type of a column that has only the values of folders. No two of them become one value.
func folderType(texts []string) duck.Type {
	all := func(fits func(string) bool) bool {
		return len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return !fits(text) })
	}
	written := func(layout string) func(string) bool {
		return func(text string) bool {
			at, err := time.Parse(layout, text)
			return err == nil && at.Format(layout) == text
		}
	}
	switch {
	case all(func(text string) bool {
		_, err := strconv.ParseInt(text, 10, 64)
		return err == nil && wholeNumber().MatchString(text)
	}):
		return duck.BigInt
	case all(written(time.DateOnly)):
		return duck.Date
	case all(written(time.DateTime)):
		return duck.Timestamp
	default:
		return duck.Varchar
	}
}
