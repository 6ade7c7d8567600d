package catalog

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// A manifest1 is a manifest of format 1, whose sources were bare paths with one set of options.
type manifest1 struct {
	Manifest
	Tables []*struct {
		Table
		Sources []string        `json:"sources"`
		Text    json.RawMessage `json:"text"`
	} `json:"tables"`
}

// decodeFormat1 reads a manifest of format 1 as one of today's. What only the files
// themselves can tell is left for a survey of each Unchecked table.
func decodeFormat1(text []byte) (*Manifest, error) {
	var old manifest1
	if err := decode(text, &old); err != nil {
		return nil, err
	}
	m := &old.Manifest
	m.Format = Format
	for _, stored := range old.Tables {
		if stored == nil {
			return nil, errMalformedTable
		}
		table := &stored.Table
		table.Unchecked = table.Remote == nil
		withText := 0
		for _, path := range stored.Sources {
			source := Source{Path: path, Root: rootOfColumns(Source{Path: path}, table)}
			copied := func(f File) bool { return f.Origin != "" && source.Covers(f.Origin) }
			if slices.ContainsFunc(table.Files, copied) {
				source.Text = stored.Text
				withText++
			}
			table.Sources = append(table.Sources, source)
		}
		for i, source := range table.Sources {
			table.Sources[i].Guessed = source.Text != nil && withText > 1 && m.Version > 1
		}
		m.Tables = append(m.Tables, table)
	}
	return m, nil
}

// rootOfColumns is the Root that keeps the columns which a table has from folders in a source's own path.
func rootOfColumns(source Source, table *Table) (root string) {
	for folder := source.Fixed(); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		key, _, named := strings.Cut(filepath.Base(folder), "=")
		if _, isColumn := FindColumn(table.Columns, key); named && isColumn {
			root = filepath.Dir(folder)
		}
	}
	return root
}
