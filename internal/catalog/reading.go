package catalog

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// Reader is the SQL table function for what files of one layout hold themselves, whatever folders they are in.
func (files Files) Reader() string { return files.reader("hive_partitioning = false") }

func (files Files) reader(options string) string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.readPath()
	}
	// A footer's least and greatest values leave NaN out, and unless told so DuckDB decides comparisons by them.
	return "read_parquet(" + duck.Paths(paths...) + ", " + options + ", can_have_nan = true)"
}

// Query is a SQL query for the rows of some of a table's files, with the whole table's columns.
func (files Files) Query(columns []duck.Column) string {
	var selects []string
	for _, alike := range files.readTogether(columns) {
		selects = append(selects, alike.selection(columns))
	}
	return cmp.Or(strings.Join(selects, " UNION ALL "), Nothing(columns))
}

// Relation is Query as a relation that also has RowColumn and FileColumn.
func (files Files) Relation(columns []duck.Column) string {
	var selects []string
	for _, alike := range files.readTogether(columns) {
		selects = append(selects, alike.selection(columns,
			alike.rowNumber()+" AS "+duck.Name(RowColumn), idByIndex(alike.IDs())+" AS "+duck.Name(FileColumn)))
	}
	if selects == nil {
		own := []duck.Column{{Name: RowColumn, Type: duck.BigInt}, {Name: FileColumn, Type: OwnTypes[FileColumn]}}
		return "(" + Nothing(slices.Concat(columns, own)) + ")"
	}
	return "(" + strings.Join(selects, " UNION ALL ") + ")"
}

// readTogether splits the files that have rows into sets that one reader can take.
func (files Files) readTogether(columns []duck.Column) (sets []Files) {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.Rows == 0 })
	type kind struct {
		layout, hiveTypes string
		whole             bool
	}
	kindOf := func(f File) kind { return kind{f.Layout, f.hiveTypes(columns), f.Deleted == nil} }
	for _, alike := range groupBy(files, kindOf) {
		sets = append(sets, alike)
	}
	return sets
}

// hiveTypes is the option with which DuckDB itself takes the file's FolderValues from its path, and so need
// not open a file to rule it out. It is blank if DuckDB would find anything else there.
func (f File) hiveTypes(columns []duck.Column) string {
	values := f.FolderValues()
	inPath := strings.Count(filepath.Dir(f.readPath()), "=")
	if len(values) == 0 || f.Origin != "" || f.Mapping != nil || len(values) != inPath {
		return ""
	}
	types := make([]string, len(values))
	for i, v := range values {
		column, found := FindColumn(columns, v.Column)
		if !found || !v.usual || SameName(v.Column, "file_index") || SameName(v.Column, "file_row_number") {
			return ""
		}
		types[i] = duck.Text(v.Column) + ": " + duck.Text(string(column.Type))
	}
	return "hive_types = {" + strings.Join(types, ", ") + "}"
}

// rowNumber is SQL for a row's number among those of its file that are not deleted, or -1 if it is.
// Either all the files have deleted rows, or none has.
func (files Files) rowNumber() string {
	if files[0].Deleted == nil {
		return "file_row_number"
	}
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = strconv.FormatInt(f.Deleted.ID, 10)
	}
	return duck.LiveRow("(["+strings.Join(ids, ", ")+"]::BIGINT[])[file_index::BIGINT + 1]", "file_row_number")
}

// selection reads one of the sets of readTogether.
func (files Files) selection(columns []duck.Column, extra ...string) string {
	has, hiveTypes := *files[0].Columns, files[0].hiveTypes(columns)
	reader, inFolders := files.Reader(), make([][]FolderValue, len(files))
	if hiveTypes != "" {
		reader = files.reader("hive_partitioning = true, " + hiveTypes)
	} else if len(extra) == 0 && files[0].Mapping == nil && slices.Equal(has, columns) {
		return "FROM " + reader
	}
	for i, f := range files {
		inFolders[i] = f.FolderValues()
	}
	items := make([]string, len(columns))
	for i, column := range columns {
		value, own := files[0].valueOf(column)
		named := func(v FolderValue) bool { return SameName(v.Column, column.Name) }
		switch {
		case own:
		case hiveTypes != "" && slices.ContainsFunc(inFolders[0], named):
			value = "source." + duck.Name(column.Name)
		default:
			value = lookUp(column, inFolders)
		}
		items[i] = value + " AS " + duck.Name(column.Name)
	}
	sql := "SELECT " + strings.Join(append(items, extra...), ", ") + " FROM " + aliased(reader, len(has))
	if files[0].Deleted != nil {
		sql += " WHERE " + files.rowNumber() + " >= 0"
	}
	return sql
}

// Column is a relation of one column as files of one layout hold it, and of the index of each row's file.
func (files Files) Column(name string) string {
	has := *files[0].Columns
	at := slices.IndexFunc(has, func(c duck.Column) bool { return SameName(c.Name, name) })
	return "(SELECT " + Alias(at) + ", file_index::BIGINT FROM " + aliased(files.Reader(), len(has)) + ")"
}

// valueOf is SQL for a table's column, over an aliased reader of the file.
func (f File) valueOf(column duck.Column) (value string, found bool) {
	if f.Mapping != nil {
		value, found = (*f.Mapping)[column.Name]
		return value, found
	}
	has := *f.Columns
	if at := slices.IndexFunc(has, func(c duck.Column) bool { return SameName(c.Name, column.Name) }); at >= 0 {
		return Cast(Alias(at), has[at].Type, column.Type), true
	}
	for at, c := range has {
		zoned := c.Type == duck.TimestampTZ || c.Type == Nanoseconds || c.Type == FineNanoseconds
		if zoned && SameName(NanosecondsOf(c.Name), column.Name) {
			return Cast("try(epoch_ns("+Alias(at)+"))", duck.BigInt, column.Type), true
		}
	}
	return "", false
}

// lookUp is SQL for the value that a column has in the folders of the file that a reader is on, or NULL.
// DuckDB passes over the row groups of a file whose value a filter rules out.
func lookUp(column duck.Column, inFolders [][]FolderValue) string {
	texts := slices.Repeat([]string{"NULL"}, len(inFolders))
	for i, values := range inFolders {
		for _, v := range values {
			if SameName(v.Column, column.Name) && !v.Null && (column.Type == duck.Varchar || !v.Blank()) {
				texts[i] = duck.Text(v.Text)
			}
		}
	}
	if !slices.ContainsFunc(texts, func(text string) bool { return text != texts[0] }) {
		return texts[0] + "::" + string(column.Type)
	}
	return fmt.Sprintf("([%s]::%s[])[file_index::BIGINT + 1]", strings.Join(texts, ", "), column.Type)
}

// aliased renames the first columns of a reader, so that its own file_index
// and file_row_number can be used even if the table has columns of those names.
func aliased(reader string, columns int) string {
	aliases := make([]string, columns)
	for i := range aliases {
		aliases[i] = Alias(i)
	}
	return reader + " AS source(" + strings.Join(aliases, ", ") + ")"
}

// Alias is the name that a file's column has in an aliased reader, by its place.
func Alias(column int) string { return duck.Name(fmt.Sprint("ballpark:", column)) }
