package catalog

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// hiveNull is how Hive, Spark and DuckDB name the folder of a NULL.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// PartitionOf gives the key=value folders among those of a path, as File.Partition has them.
func PartitionOf(folders string) string {
	if !strings.Contains(folders, "=") {
		return ""
	}
	names := slices.DeleteFunc(strings.Split(filepath.ToSlash(folders), "/"), func(name string) bool {
		return strings.Index(name, "=") < 1
	})
	return strings.Join(names, "/")
}

// A FolderValue is what a key=value folder says of all the rows below it.
type FolderValue struct {
	Column, Text string
	Null         bool
	// usual says that DuckDB reads the folder's name in the same way.
	usual bool
}

// Blank reports whether the value stands for NULL in a column of any type but text.
func (v FolderValue) Blank() bool { return v.Null || v.Text == "" || strings.EqualFold(v.Text, "null") }

// FolderValues lists what the file's Partition adds to its rows. A folder adds nothing
// if the file has a column of that name, or if a folder below it has the same key.
func (f File) FolderValues() (values []FolderValue) {
	if f.Partition == "" {
		return nil
	}
	for _, folder := range slices.Backward(strings.Split(f.Partition, "/")) {
		key, text, _ := strings.Cut(folder, "=")
		v := FolderValue{Column: unescape(key), Text: unescape(text), Null: text == hiveNull}
		badEscape := v.Text == text && strings.Contains(text, "%")
		v.usual = v.Column == key && (v.Null || !v.Blank()) && !badEscape && !strings.ContainsAny(folder, "?\\\n")
		_, own := FindColumn(*f.Columns, v.Column)
		if f.Mapping != nil {
			_, own = (*f.Mapping)[v.Column]
		}
		repeated := slices.ContainsFunc(values, func(w FolderValue) bool { return SameName(w.Column, v.Column) })
		if !own && !repeated {
			values = append(values, v)
		}
	}
	return values
}

// Folder writes a value as the folder from which FolderValues reads it.
func (v FolderValue) Folder() string {
	escape := func(text string) string {
		return strings.NewReplacer("+", "%20", "__", "%5F_").Replace(url.QueryEscape(text))
	}
	if v.Null {
		return escape(v.Column) + "=" + hiveNull
	}
	return escape(v.Column) + "=" + escape(v.Text)
}

// unescape undoes the %XX with which writers protect a folder's name.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return text
}
