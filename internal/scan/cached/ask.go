package cached

import (
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

// caseColumn numbers the rows of a subject's relation, since DuckDB may reorder them.
const caseColumn = "ballpark:case"

// ask runs "SELECT case number, items FROM cases, rest" for the cases of a subject from one number up to another.
// A subject also has cases that no row is in, so an error in evaluating it says nothing of the query.
func (c *compiler) ask(s *subject, from, to int, items, rest string, visit func([]uint32, duck.Chunk) error) error {
	number := func(start int, codes []uint32) []uint32 {
		for i := range codes {
			codes[i] = uint32(from + start + i)
		}
		return codes
	}
	feed := &duck.Feed{Rows: to - from, Columns: []duck.FeedColumn{{
		Column: duck.Column{Name: caseColumn, Type: "UINTEGER"},
		Fill:   func(start int, out *duck.Output) { number(start, duck.Cells[uint32](out)) },
	}}}
	for i, in := range s.inputs {
		fill := func(start int, out *duck.Output) {
			codes := number(start, make([]uint32, out.Rows))
			for i := 0; in.code != nil && i < len(codes); i++ {
				codes[i] = in.code(codes[i])
			}
			in.domain.write(out, codes)
		}
		feed.Columns = append(feed.Columns, duck.FeedColumn{Column: duck.Column{Name: inputName(i), Type: in.t}, Fill: fill})
	}
	relation, withdraw, err := c.engine.Offer(c.ctx, feed)
	if err != nil {
		return err
	}
	defer withdraw()
	sql := "SELECT " + duck.Name(caseColumn) + items + " FROM " + relation + s.join + rest
	err = c.engine.Each(c.ctx, sql, func(chunk duck.Chunk) error {
		return visit(duck.Slice[uint32](&chunk.Columns[0]), chunk)
	})
	if failure, ok := errors.AsType[*duck.Error](err); ok && failure.Kind != "Out of Memory" && failure.Kind != "IO" {
		return fmt.Errorf("%w (%s)", errIndirect, failure.Message)
	}
	return err
}

// sift adds to a set those of a subject's cases, from one number up to another, in which it is true.
func (c *compiler) sift(s *subject, from, to int, passed kernel.Set) error {
	return c.ask(s, from, to, "", " WHERE "+s.expr.String(), func(numbers []uint32, _ duck.Chunk) error {
		for _, number := range numbers {
			passed.Add(number)
		}
		return nil
	})
}

// evaluate makes a view of a subject's values.
func (c *compiler) evaluate(s *subject, t duck.Type) (*view, error) {
	f, err := c.find(s.id, 4*(s.cases+s.root.size()), func(f *finding) error {
		encoder, charged := column.NewEncoder(), 0
		codes, seen := make([]uint32, s.cases), kernel.NewSet(s.cases)
		err := c.ask(s, 0, s.cases, fmt.Sprintf(", CAST(%s AS %s)", s.expr, t), "", func(cases []uint32, chunk duck.Chunk) error {
			values := encoder.Codes(&chunk.Columns[1], chunk.Rows)
			for row, number := range cases {
				if seen.Has(number) {
					return errRepeats
				}
				seen.Add(number)
				codes[number] = values[row]
			}
			grown := encoder.HeapBytes() - charged
			charged += grown
			return c.charge(grown)
		})
		f.table, f.domain = compose(s.table, codes), listed{encoder.Dictionary, t.Storage()}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &view{id: s.id, t: t, root: s.root, table: f.table, domain: f.domain}, nil
}

// holding gives the codes of a subject's root for which it is true.
func (c *compiler) holding(s *subject) (kernel.Set, error) {
	f, err := c.find(s.id+" holds", (s.cases+s.root.size())/8, func(f *finding) error {
		// DuckDB gives one thread to a statement whose rows must come in order.
		// So there are several statements, each with its own words of the set.
		var group errgroup.Group
		cases, share := kernel.NewSet(s.cases), max(2*smallDomain, s.cases/c.config.Threads/64*64+64)
		for from := 0; from < s.cases; from += share {
			group.Go(func() error { return c.sift(s, from, min(from+share, s.cases), cases) })
		}
		err := group.Wait()
		f.set = cases
		if s.table != nil {
			f.set = kernel.SetOf(s.table, cases.Has)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return f.set, nil
}
