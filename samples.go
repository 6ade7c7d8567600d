package ballpark

import (
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/store/upkeep"
)

// A Sample describes one family of a table's samples.
type Sample struct {
	Name string
	// Columns define its strata, and Cap is about how many ordinary rows of each it
	// keeps. The base sample has neither.
	Columns []string
	Cap     int64
	// Key names the column whose values it draws, each with all its rows. Share is the part of them that it keeps.
	Key   string
	Share float64
	// Pinned says that CREATE SAMPLE made it, so that Tune leaves it alone. It has no rows while it cannot be built.
	Pinned      bool
	Rows, Bytes int64
}

func publicSample(f *catalog.Family) Sample {
	s := Sample{Name: f.Name, Columns: f.Columns, Cap: f.Cap, Key: f.Key, Pinned: f.Pinned, Rows: f.RowsAt(0), Bytes: f.Bytes()}
	if f.Keyed() {
		s.Share = catalog.Class(0).Rate(f.Deepest)
	}
	return s
}

func (db *DB) showSamples() (*Answer, error) {
	tables, err := db.Tables()
	var rows [][]any
	for _, table := range tables {
		for _, s := range table.Samples {
			row := []any{table.Name, s.Name, nil, nil, nil, s.Pinned, s.Rows, s.Bytes}
			if s.Cap > 0 {
				row[2], row[3] = strings.Join(s.Columns, ", "), s.Cap
			} else if s.Key != "" {
				row[4] = s.Key
			}
			rows = append(rows, row)
		}
	}
	text, whole := string(duck.Varchar), string(duck.BigInt)
	return exactAnswer([]Column{
		{"table", text}, {"name", text}, {"stratified_by", text}, {"cap", whole},
		{"keyed_by", text}, {"pinned", string(duck.Boolean)}, {"rows", whole}, {"bytes", whole},
	}, rows), err
}

func upkeepAnswer(result upkeep.Result, err error) (*Answer, error) {
	if err != nil {
		return nil, err
	}
	answer := exactAnswer(nil, nil)
	for _, note := range result.Notes {
		answer.notef(NoteUpkeep, "%s", note)
	}
	return answer, nil
}
