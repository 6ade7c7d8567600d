package export

import (
	"encoding/json"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// metadataKey has an answer's promise in the metadata of a file.
const metadataKey = "ballpark"

// promiseOf gives as JSON all that an answer says besides its rows.
func promiseOf(a *ballpark.Answer, bounded []boundedColumn) string {
	promise := struct {
		Exact      bool            `json:"exact"`
		Met        bool            `json:"met"`
		Complete   bool            `json:"complete"`
		Confidence float64         `json:"confidence"`
		Promise    string          `json:"promise,omitempty"`
		Guarantee  string          `json:"guarantee,omitempty"`
		Estimated  []string        `json:"estimated"`
		Bounds     []boundedColumn `json:"bounds"`
		Ties       [][2]int        `json:"ties"`
		Notes      []ballpark.Note `json:"notes"`
		Stats      *ballpark.Stats `json:"stats,omitempty"`
	}{
		Exact: a.Exact, Met: a.Met, Complete: a.Complete, Confidence: a.Confidence, Promise: a.Promise, Estimated: []string{},
		Bounds: append([]boundedColumn{}, bounded...), Ties: append([][2]int{}, a.Ties...), Notes: append([]ballpark.Note{}, a.Notes...),
	}
	if !a.Exact {
		promise.Guarantee = render.Guarantee(a)
	}
	if !a.More {
		promise.Stats = &a.Stats
	}
	for c, column := range a.Columns {
		if estimated(a, c) {
			promise.Estimated = append(promise.Estimated, column.Name)
		}
	}
	text, _ := json.Marshal(promise) // its numbers are finite
	return string(text)
}
