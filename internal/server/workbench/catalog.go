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
	Tables   []table   `json:"tables"`
	Examples []example `json:"examples"`
	Keywords []string  `json:"keywords"`
	Kinds    []string  `json:"kinds"` // of chart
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
	tables, err := b.Tables(r.Context())
	if err != nil {
		web.Fail(w, err)
		return
	}
	c := catalog{Tables: []table{}, Examples: []example{}, Keywords: complete.Keywords}
	for _, t := range tables {
		c.Tables, c.Examples = append(c.Tables, describe(t)), append(c.Examples, examples(t.Name)...)
	}
	for _, kind := range chart.Kinds {
		if kind != chart.Map { // which needs a file of regions
			c.Kinds = append(c.Kinds, string(kind))
		}
	}
	web.Respond(w, c)
}

func describe(t ballpark.Table) table {
	described := table{
		entry: entry{t.Name, complete.Name(t.Name), render.Plural(int(t.Rows), "row")},
		Size:  fmt.Sprintf("%s in %s", render.Bytes(t.Bytes), render.Plural(t.Files, "file")), Samples: []entry{},
	}
	for _, c := range t.Columns {
		described.Columns = append(described.Columns, entry{c.Name, complete.Name(c.Name), c.Type})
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

func (b *workbench) complete(w http.ResponseWriter, r *http.Request) {
	var around struct{ Before, After string } // the cursor
	if err := web.Decode(w, r, &around); err != nil {
		web.Fail(w, err)
		return
	}
	tables, _ := b.DB.Tables() // without them, keywords still complete
	word, choices := complete.At(around.Before, around.After, tables)
	web.Respond(w, struct {
		Word    string            `json:"word"`
		Choices []complete.Choice `json:"choices,omitempty"`
	}{word, choices})
}
