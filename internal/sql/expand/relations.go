package expand

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

var (
	fileName = regexp.MustCompile(`(?i)\.(parquet|csv|tsv|json|jsonl|ndjson)(\.gz|\.zst)?$`)
	// parquetReaders read just what a file's name does in FROM, when it is their only argument.
	parquetReaders = []string{"read_parquet", "parquet_scan"}
	// ownSchemas are those in which DuckDB would have the tables, views and macros.
	ownSchemas = []string{"", "main", "memory", "memory.main", "temp", "temp.main"}
)

func isFileName(name string) bool { return strings.Contains(name, ".") && fileName.MatchString(name) }

// inOwnSchema reports whether a name is plain, or has only such a schema before it.
func (s *source) inOwnSchema(use site) bool {
	var path []string
	for i := use.first; i < use.last; i += 2 {
		path = append(path, s.tokens[i].Name())
	}
	return slices.Contains(ownSchemas, strings.Join(path, "."))
}

// isWith reports whether a relation is one that the source's own WITH defines.
func (s *source) isWith(use site) bool {
	return use.first == use.last && contains(use.with, s.tokens[use.last].Value())
}

func (s *source) relation(use site) (*replacement, error) {
	name := s.tokens[use.last].Value()
	if s.isWith(use) || !s.inOwnSchema(use) {
		return nil, nil
	}
	if view, temporary := s.scope.Find(syntax.View, name); view != nil {
		query, err := s.view(view, temporary, use)
		return s.standIn(use, use.last, query, name), err
	}
	if use.first < use.last {
		return nil, nil
	}
	if isFileName(name) {
		alias, _, _ := strings.Cut(filepath.Base(name), ".")
		return s.file(use, use.last, name, alias)
	}
	if contains(s.hidden, name) {
		return &replacement{use.first, use.last, " main." + duck.Name(name)}, nil
	}
	return nil, nil
}

func (s *source) view(d *syntax.Definition, temporary bool, use site) (string, error) {
	body, leave, err := s.enter(d, &d.Forms[0], temporary)
	if err != nil {
		return "", err
	}
	defer leave()
	body.hidden = slices.Concat(s.hidden, use.with)
	query, err := body.body(&d.Forms[0])
	if d.Columns == nil {
		return query, err
	}
	columns := make([]string, len(d.Columns))
	for i, column := range d.Columns {
		columns[i] = duck.Name(column)
	}
	return "(FROM " + query + " AS " + duck.Name(d.Name) + "(" + strings.Join(columns, ", ") + "))", err
}

// file offers the scope a file that is read by the tokens up to last.
func (s *source) file(use site, last int, path, alias string) (*replacement, error) {
	if s.scope.File == nil {
		return nil, nil
	}
	table, err := s.scope.File(path)
	if table == "" || err != nil {
		return nil, err
	}
	return s.standIn(use, last, " main."+duck.Name(table), alias), nil
}

// standIn puts a relation in the place of the tokens of a site up to last, under an alias unless it has one.
func (s *source) standIn(use site, last int, relation, alias string) *replacement {
	r := &replacement{use.first, last, relation + " "}
	if !use.aliased {
		r.text += "AS " + duck.Name(alias) + " "
	}
	if use.bare {
		r.text = " FROM " + r.text
	}
	if use.bare && s.at(use.first-1).Is("table") {
		r.first--
	}
	return r
}
