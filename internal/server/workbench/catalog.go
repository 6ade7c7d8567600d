package workbench

import (
	_ "embed" // for the examples
	"fmt"
	"net/http"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/web"
	"github.com/ballpark-sql/ballpark/internal/ui/chart"
	"github.com/ballpark-sql/ballpark/internal/ui/complete"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A catalog is all that the page needs before its first run. page/types.d.ts has its twin.
type catalog struct {
	Tables   []table      `json:"tables"`
	Views    []table      `json:"views"`
	Macros   []entry      `json:"macros"`
	Examples []example    `json:"examples"`
	Keywords []string     `json:"keywords"`
	Kinds    []chart.Kind `json:"kinds"`
	// Settings has what holds for each control where a query has no clause for it.
	Settings map[string]string `json:"settings"`
}

// An entry is something with a name. SQL is the name as a query writes it.
type entry struct {
	Name  string `json:"name"`
	SQL   string `json:"sql,omitempty"`
	About string `json:"about"`
}

type table struct {
	entry
	Size    string  `json:"size"`
	Columns []entry `json:"columns"`
	Samples []entry `json:"samples"`
}

type example struct {
	Title string `json:"title"`
	SQL   string `json:"sql"`
}

// exampleScript has a paragraph for each example, whose first line is its title as a comment.
//
//go:embed examples.sql
var exampleScript string

// examples lists the example queries that are written for a table.
func examples(table string) (list []example) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(exampleScript), "\n\n") {
		if title, sql, _ := strings.Cut(paragraph, "\n"); strings.Contains(sql, "\nFROM "+table+"\n") {
			list = append(list, example{strings.TrimPrefix(title, "-- "), strings.TrimSuffix(sql, ";")})
		}
	}
	return list
}

func (b *workbench) catalog(w http.ResponseWriter, r *http.Request) {
	var request carried
	var tables []ballpark.Table
	var views, macros []ballpark.Definition
	session, err := b.decodeSession(w, r, &request, &request.Session)
	if err == nil {
		tables, err = b.Tables(r.Context())
	}
	if err == nil {
		views, macros, err = session.Definitions(r.Context())
	}
	if err != nil {
		web.Fail(w, err)
		return
	}
	c := catalog{Tables: []table{}, Views: []table{}, Macros: []entry{}, Examples: []example{}, Keywords: complete.Keywords, Kinds: chart.Kinds}
	settings := session.Settings()
	c.Settings = map[string]string{errorControl: settings.Error, timeControl: settings.TimeLimit, confidenceControl: settings.Confidence}
	for _, t := range tables {
		c.Tables, c.Examples = append(c.Tables, describe(t)), append(c.Examples, examples(t.Name)...)
	}
	for _, v := range views {
		c.Views = append(c.Views, table{entry: entry{v.Name, complete.Name(v.Name), kindOf(v, "view")}, Columns: entries(v.Columns)})
	}
	for _, m := range macros {
		c.Macros = append(c.Macros, entry{m.Signature, complete.Name(m.Name) + "(", kindOf(m, "macro")})
	}
	web.Respond(w, c)
}

func kindOf(d ballpark.Definition, kind string) string {
	if d.Temporary {
		return "temporary"
	}
	return kind
}

func entries(columns []ballpark.Column) []entry {
	list := make([]entry, len(columns))
	for i, c := range columns {
		list[i] = entry{c.Name, complete.Name(c.Name), c.Type}
	}
	return list
}

func describe(t ballpark.Table) table {
	described := table{
		entry:   entry{t.Name, complete.Name(t.Name), render.Plural(int(t.Rows), "row")},
		Size:    fmt.Sprintf("%s in %s", render.Bytes(t.Bytes), render.Plural(t.Files, "file")),
		Columns: entries(t.Columns), Samples: []entry{},
	}
	for _, s := range t.Samples {
		about := fmt.Sprintf("%s, %s", render.Plural(int(s.Rows), "row"), render.Bytes(s.Bytes))
		if len(s.Columns) > 0 {
			about += ", by " + strings.Join(s.Columns, ", ")
		} else if s.Key != "" {
			about += ", keyed by " + s.Key
		}
		described.Samples = append(described.Samples, entry{Name: s.Name, About: about})
	}
	return described
}
