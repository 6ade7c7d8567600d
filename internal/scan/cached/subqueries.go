package cached

import (
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// byOrdinal gives a column of a subquery that is joined on one integer. The subquery runs once for all
// its columns, and each of its rows goes straight to the place of its key.
func (c *compiler) byOrdinal(j *join.Join, e *syntax.Expr) (*view, error) {
	if len(j.On) != 1 || len(j.Keys) != 1 || slices.ContainsFunc(j.Columns, func(own duck.Column) bool { return !own.Type.Native() }) {
		return nil, errIndirect
	}
	own, err := c.joinedOn(j)
	if err != nil {
		return nil, err
	}
	keys, spaced := own.domain.(progression)
	if !spaced || !own.t.Integer() || own.t == "UBIGINT" {
		return nil, errIndirect
	}
	id := fmt.Sprintf("(%v by %s)", j.Columns, own.id)
	f, err := c.find(id, 4*len(j.Columns)*(keys.size()+own.root.size()), func(f *finding) (err error) {
		f.columns, err = c.place(j, keys)
		for _, found := range f.columns {
			found.table = compose(own.table, found.table)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(j.Columns, func(own duck.Column) bool { return own.Name == e.Name })
	return &view{id: id + e.Name, t: j.Columns[i].Type, root: own.root, table: f.columns[i].table, domain: f.columns[i].domain}, nil
}

// place gives each of a join's columns a domain, and a table with its code for each code of the keys.
func (c *compiler) place(j *join.Join, keys progression) (columns []*finding, err error) {
	sql := fmt.Sprintf("SELECT TRY_CAST(%s AS BIGINT)", j.Keys[0])
	var encoders []*column.Encoder
	for i, own := range j.Columns {
		sql += fmt.Sprintf(", CAST(%s AS %s)", duck.Name(own.Name), own.Type)
		encoders = append(encoders, column.NewEncoder())
		columns = append(columns, &finding{table: kernel.Large[uint32](keys.size()), domain: listed{encoders[i].Dictionary, own.Type.Storage()}})
	}
	places, charged := make([]uint32, duck.FeedRows), 0
	err = c.engine.Each(c.ctx, sql+" FROM "+j.Relation(), func(chunk duck.Chunk) error {
		for row, key := range duck.Slice[int64](&chunk.Columns[0]) {
			places[row] = keys.code(key)
			if chunk.Columns[0].Null(row) {
				places[row] = 0
			}
		}
		bytes := 0
		for i, encoder := range encoders {
			table := columns[i].table
			for row, code := range encoder.Codes(&chunk.Columns[i+1], chunk.Rows) {
				if table[places[row]] != 0 { // the first column is true in every row
					return errRepeats
				}
				table[places[row]], table[0] = code, 0
			}
			bytes += encoder.HeapBytes()
		}
		bytes, charged = bytes-charged, bytes
		return c.charge(bytes)
	})
	return columns, err
}
