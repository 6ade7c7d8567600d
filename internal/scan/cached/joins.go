package cached

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/turns"
	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// largestLookUp is the most codes that a join's key may have.
const largestLookUp = 1 << 26

var errRepeats = fmt.Errorf("%w: a join's key is not unique", ErrUnsupported)

// joinOf gives the join that a column belongs to, or nil for one of the table's.
func (c *compiler) joinOf(name string) *join.Join {
	for _, j := range c.pass.Joins {
		if slices.ContainsFunc(j.Columns, func(own duck.Column) bool { return own.Name == name }) {
			return j
		}
	}
	return nil
}

// direct reports whether a join is to a table, on just one of its columns. Such a table is called a dimension,
// and is cached too. DuckDB does any other join, for each value of what it is joined on.
func direct(j *join.Join) bool {
	if j.Derived || len(j.Tables) != 1 || len(j.On) != 1 || len(j.Keys) != 1 || j.Keys[0].Op != syntax.Column {
		return false
	}
	key, found := dimensionColumn(j, j.Keys[0].Name)
	tagged := func(c duck.Column) bool { return syntax.Untagged(c.Name) != c.Name }
	keyable := key.Type.Native() && !key.Type.Floating() && (key.Type == duck.Varchar || key.Type.Storage().Width <= 8)
	return found && keyable && key.Type != "UBIGINT" && !slices.ContainsFunc(j.Tables[0].Columns, tagged)
}

func dimensionColumn(j *join.Join, name string) (duck.Column, bool) {
	if name == j.Match.Name {
		return duck.Column{}, false
	}
	return catalog.FindColumn(j.Tables[0].Columns, syntax.Untagged(name))
}

// joined gives a column of a join.
func (c *compiler) joined(j *join.Join, e *syntax.Expr) (*view, error) {
	if direct(j) {
		return c.lookUp(j, e)
	}
	if v, err := c.byOrdinal(j, e); !errors.Is(err, errIndirect) {
		return v, err
	}
	t, err := c.typeOf(e)
	if err != nil {
		return nil, err
	}
	if !t.Native() {
		return nil, errIndirect
	}
	s, err := c.subjectOf(syntax.All(j.On...), j)
	if err != nil {
		return nil, err
	}
	s.id, s.join, s.expr = e.String()+s.id, " LEFT JOIN "+j.Relation()+" ON "+s.expr.String(), e
	return c.evaluate(s, t)
}

// dimension gives a column of a dimension, with at most about so many codes unless it has a dictionary.
func (c *compiler) dimension(j *join.Join, name string, size int) (*view, error) {
	own, _ := dimensionColumn(j, name)
	v, err := c.stored(j.Tables[0], syntax.Col(own.Name), own.Type)
	if err != nil {
		return nil, err
	}
	return c.numbered(v, size)
}

// joinedOn gives what the one key of a join is equal to.
func (c *compiler) joinedOn(j *join.Join) (*view, error) {
	sides := j.On[0].Args
	own, err := c.view(sides[1-slices.IndexFunc(sides, j.Keys[0].Equal)])
	if err != nil {
		return nil, err
	}
	return c.numbered(own, int(min(largestLookUp, max(smallDomain, 4*c.pass.Table.Files.Rows()))))
}

// lookUp gives a column of a dimension as a view of what the dimension is joined on.
func (c *compiler) lookUp(j *join.Join, e *syntax.Expr) (*view, error) {
	own, err := c.joinedOn(j)
	if err != nil {
		return nil, err
	}
	key, err := c.dimension(j, j.Keys[0].Name, largestRoot)
	if err != nil {
		return nil, err
	}
	// The column that says whether a row was found is true in every row of the dimension.
	wanted := &view{t: duck.Boolean, root: &productRoot{}, domain: progression{first: 1, step: 1}}
	if !e.Equal(j.Match) {
		wanted, err = c.dimension(j, e.Name, evaluable(j.Tables[0]))
		if err != nil {
			return nil, err
		}
	}
	if rows := int(j.Tables.Rows()); own.root.size() > c.config.LongRoot && 2*rows <= own.root.size() {
		return c.byRow(j, key, wanted, own)
	}
	return c.tabulate(j, key, own, &view{id: wanted.id, t: wanted.t, domain: wanted.domain}, func(s *scratch, at column.Place, _ int, codes *kernel.Codes) {
		wanted.root.read(s, at, nil, codes)
	})
}

// byRow is lookUp where the key has far more codes than the dimension has rows. One long table then finds
// the row, and each column has a short one.
func (c *compiler) byRow(j *join.Join, key, wanted, own *view) (*view, error) {
	rows := int(j.Tables.Rows())
	numbers := &view{id: "row", domain: progression{step: 1, steps: rows - 1}}
	finder, err := c.tabulate(j, key, own, numbers, func(_ *scratch, _ column.Place, before int, codes *kernel.Codes) {
		for i := range codes {
			codes[i] = uint32(before + i + 1)
		}
	})
	if err != nil {
		return nil, err
	}
	if c.views[finder.id] == nil { // the columns share one root
		c.views[finder.id] = &view{root: &productRoot{[]*view{finder}}}
	}
	v := &view{id: wanted.id + " at " + finder.id, t: wanted.t, root: c.views[finder.id].root, domain: wanted.domain}
	f, err := c.find(v.id, 4*v.root.size(), func(f *finding) error {
		const unmatched = 2 // codes come before those of the rows
		s, codes := &scratch{}, new(kernel.Codes)
		f.table = kernel.Large[uint32](v.root.size())[:unmatched]
		for at, rows := range tiles(c.store.Parts(j.Tables[0])) {
			wanted.root.read(s, at, nil, codes)
			f.table = append(f.table, codes[:rows]...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	v.table = f.table
	return v, nil
}

// A reading gives a code for each row of a dimension's tile, which has so many rows before it.
type reading func(s *scratch, at column.Place, before int, codes *kernel.Codes)

// tabulate reads a dimension, and completes a view with the code that is read for each code of the root of the view that its key equals.
func (c *compiler) tabulate(j *join.Join, key, own, v *view, read reading) (*view, error) {
	v.id, v.root = fmt.Sprintf("(%s by %s = %s)", v.id, key.id, own.id), own.root
	f, err := c.find(v.id, 4*(own.domain.size()+len(own.table)), func(f *finding) error {
		match, err := c.matcher(key.domain, own.domain)
		if err != nil {
			return err
		}
		table, seen := kernel.Large[uint32](own.domain.size()), kernel.NewSet(own.domain.size())
		s, keys, values, before := &scratch{}, new(kernel.Codes), new(kernel.Codes), 0
		for at, rows := range tiles(c.store.Parts(j.Tables[0])) {
			if err := turns.Wait(c.ctx); err != nil {
				return err
			}
			key.root.read(s, at, nil, keys)
			read(s, at, before, values)
			before += rows
			match(keys[:rows])
			for row, code := range keys[:rows] {
				if code == 0 {
					continue
				}
				if seen.Has(code) {
					return errRepeats
				}
				seen.Add(code)
				table[code] = values[row]
			}
		}
		f.table = compose(own.table, table)
		return nil
	})
	if err != nil {
		return nil, err
	}
	v.table = f.table
	return v, nil
}

// A matcher replaces codes of one domain by those of the equal values in another, or else by 0.
type matcher func(codes []uint32)

// matcher makes one from the domain of a dimension's key, whose values are text or have ordinals.
func (c *compiler) matcher(from, to domain) (matcher, error) {
	target, isListed := to.(listed)
	if !isListed {
		return progressionMatcher(from, to.(progression)), nil
	}
	if err := c.charge(2*target.Bytes() + 32*to.size()); err != nil {
		return nil, err
	}
	index := column.NewEncoder()
	for i := range target.Len() {
		if i%kernel.Rows == 0 && c.ctx.Err() != nil {
			return nil, c.ctx.Err()
		}
		index.Add(target.Entry(i))
	}
	if target.storage.Width == 0 {
		source, _ := from.(listed)
		return func(codes []uint32) {
			source.Visit(codes, func(i int, entry []byte) { codes[i] = index.Find(entry) })
		}, nil
	}
	// The types may differ in width, so each value is stored as the target would have it.
	var stored [16]byte
	return func(codes []uint32) {
		for i, code := range codes {
			if code == 0 {
				continue
			}
			ordinal, _ := from.ordinal(code)
			binary.LittleEndian.PutUint64(stored[:], uint64(ordinal))
			binary.LittleEndian.PutUint64(stored[8:], uint64(ordinal>>63))
			entry := stored[:target.storage.Width]
			codes[i] = 0
			if back, ok := target.storage.Ordinal(entry); ok && back == ordinal {
				codes[i] = index.Find(entry)
			}
		}
	}, nil
}

func progressionMatcher(from domain, to progression) matcher {
	spaced, isSpaced := from.(progression)
	return func(codes []uint32) {
		for i, code := range codes {
			if code == 0 {
				continue
			}
			ordinal, _ := spaced.ordinal(code)
			if !isSpaced { // the call through the interface would take most of the time
				ordinal, _ = from.ordinal(code)
			}
			codes[i] = to.code(ordinal)
		}
	}
}
