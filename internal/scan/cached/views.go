package cached

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

const (
	// DuckDB evaluates an expression for a smallDomain in about a millisecond, and for none above largeDomain.
	smallDomain = 1 << 16
	largeDomain = 1 << 22
	// largestRoot is what the kernels allow.
	largestRoot = math.MaxInt32
	// A column of floating-point numbers has a dictionary only while that is far smaller than the numbers.
	floatEntries = 1 << 18
	// Any other may have one entry for each entryBytes of memory, up to mostEntries.
	entryBytes  = 128
	mostEntries = 1 << 24
)

// A view is an expression's value for each row.
type view struct {
	// id is the same only for views with the same codes and values.
	id string
	t  duck.Type
	// root is nil for a column with too many values to number. Then table and domain are too.
	root root
	// table has the code in the domain for each code of the root. It is nil if they are the same.
	table  []uint32
	domain domain
	// column is set if the view is just a cached column, which spec describes.
	column *column.Column
	spec   column.Spec
}

// plain reports whether the view is a column whose ordinals are those of its values.
func (v *view) plain() bool { return v.column != nil && v.column.Dictionary == nil }

// within reports whether the view has codes, and at most so many.
func (v *view) within(size int) bool { return v.root != nil && v.domain.size() <= size }

// code gives that of the domain for one of the root.
func (v *view) code(code uint32) uint32 {
	if v.table == nil {
		return code
	}
	return v.table[code]
}

// translate is code for the first n of some.
func (v *view) translate(codes *kernel.Codes, n int) {
	if v.table != nil {
		kernel.Translate(codes, n, v.table)
	}
}

// constant gives the code of all a tile's rows, if its zone shows that they have the same.
func (v *view) constant(at column.Place) (code uint32, same bool) {
	s := v.root.span(at)
	switch {
	case s.lo > s.hi:
		return v.code(0), true
	case s.nulls != nil || s.hi-s.lo > 64:
		return 0, false
	}
	for other := s.lo + 1; other <= s.hi; other++ {
		if v.code(other) != v.code(s.lo) {
			return 0, false
		}
	}
	return v.code(s.lo), true
}

// evaluable is the largest domain for which DuckDB is asked, in place of the rows of a table.
func evaluable(table *catalog.Snapshot) int {
	return int(min(largeDomain, max(smallDomain, table.Files.Rows()/4)))
}

// open gives a cached column in one form.
func (c *compiler) open(spec column.Spec) (*view, error) {
	if v := c.opened[specID(spec)]; v != nil {
		return v, nil
	}
	loaded, err := c.store.Load(c.ctx, spec)
	switch {
	case errors.Is(err, column.ErrMissing):
		return nil, missingError{spec}
	case errors.Is(err, column.ErrRefused):
		return nil, errIndirect
	case err != nil:
		return nil, err
	}
	v := &view{id: fmt.Sprint("#", loaded.Serial), t: spec.Type, column: loaded, spec: spec}
	switch {
	case loaded.Dictionary != nil:
		v.domain = listed{loaded.Dictionary, spec.Type.Storage()}
		v.root = &columnRoot{loaded, progression{step: 1, steps: loaded.Dictionary.Len() - 1}}
	case loaded.Empty():
		v.root, v.domain = &columnRoot{loaded, progression{step: 1}}, progression{step: 1}
	case loaded.Steps(loaded.Greatest) < largestRoot-2 && !spec.Type.Floating():
		p := progression{loaded.Least, max(1, loaded.Step), int(loaded.Steps(loaded.Greatest))}
		v.root, v.domain = &columnRoot{loaded, p}, p
	}
	c.columns, c.opened[specID(spec)] = append(c.columns, loaded), v
	if spec.Table == c.pass.Table {
		c.own = append(c.own, loaded)
	}
	return v, nil
}

// listing is a spec for the same values in a dictionary.
func (c *compiler) listing(spec column.Spec) column.Spec {
	spec.Entries = int(max(1, min(c.config.MemoryBytes/entryBytes, mostEntries)))
	if spec.Type.Floating() {
		spec.Entries = min(spec.Entries, floatEntries)
	}
	return spec
}

// stored gives an expression over a table's columns as a cached column, in the first form that can hold it.
func (c *compiler) stored(table *catalog.Snapshot, e *syntax.Expr, t duck.Type) (*view, error) {
	if !t.Native() {
		return nil, errIndirect
	}
	first := column.Spec{Table: table, Expr: e, Type: t}
	second := c.listing(first)
	if t == duck.Varchar || t.Floating() {
		first, second = second, first
	}
	v, err := c.open(first)
	if errors.Is(err, errIndirect) && t != duck.Varchar {
		return c.open(second)
	}
	return v, err
}

// numbered gives a view with codes. If a column's progression is longer than a size, that is its dictionary.
func (c *compiler) numbered(v *view, size int) (*view, error) {
	if v.within(size) || !v.plain() {
		return v, nil
	}
	return c.open(c.listing(v.spec))
}

// view gives any expression: as a function of cached columns if it can be, and otherwise as a column of its own.
func (c *compiler) view(e *syntax.Expr) (*view, error) {
	v, err := c.function(e)
	joined := func(name string) bool { return c.joinOf(name) != nil }
	if !errors.Is(err, errIndirect) || e.Constant() || slices.ContainsFunc(e.Columns(), joined) {
		return v, err
	}
	t, err := c.typeOf(e)
	if err != nil {
		return nil, err
	}
	return c.stored(c.pass.Table, e, t)
}

// function gives an expression that needs no column of its own.
func (c *compiler) function(e *syntax.Expr) (v *view, err error) {
	if v = c.views[e.String()]; v != nil {
		return v, nil
	}
	if e.Op == syntax.Column {
		v, err = c.columnView(e)
	} else {
		v, err = c.computed(e)
	}
	if err == nil {
		c.views[e.String()] = v
	}
	return v, err
}

func (c *compiler) columnView(e *syntax.Expr) (*view, error) {
	if j := c.joinOf(e.Name); j != nil {
		return c.joined(j, e)
	}
	own, _ := catalog.FindColumn(c.pass.Table.Columns, e.Name)
	return c.stored(c.pass.Table, syntax.Col(own.Name), own.Type)
}

func (c *compiler) computed(e *syntax.Expr) (*view, error) {
	t, err := c.typeOf(e)
	if err != nil {
		return nil, err
	}
	if !t.Native() {
		return nil, errIndirect
	}
	s, err := c.subjectOf(e, nil)
	if err == nil {
		return c.evaluate(s, t)
	}
	if t != duck.Boolean || !errors.Is(err, errIndirect) {
		return nil, err
	}
	holds, err := c.decomposed(e)
	if err != nil {
		return nil, err
	}
	fails, err := c.decomposed(e.Negated())
	if err != nil {
		return nil, err
	}
	v := &view{id: c.version() + e.String(), t: t, root: &truthRoot{holds, fails}, domain: progression{step: 1, steps: 1}}
	v.table = []uint32{unknownCode: 0, falseCode: 1, trueCode: 2}
	return v, nil
}

// version is the same only for passes over the same table. The names of joined columns tell theirs.
func (c *compiler) version() string { return c.pass.Table.Version() }

// key gives a view whose codes are equal just where GROUP BY takes the values to be.
func (c *compiler) key(key cells.Key) (*view, error) {
	v, err := c.view(key.Expr)
	if err != nil {
		return nil, err
	}
	v, err = c.numbered(v, largestRoot)
	switch {
	case err != nil:
		return nil, err
	case v.t != key.Type:
		return nil, unsupportedf("a key is %s, not %s", v.t, key.Type)
	case !v.t.Floating():
		return v, nil
	}
	f, err := c.find(v.id+" as a key", 4*v.root.size(), func(f *finding) error {
		f.table = mergeEqualFloats(v)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &view{id: v.id + " as a key", t: v.t, root: v.root, table: f.table, domain: v.domain}, nil
}

// mergeEqualFloats gives a table for a view in which all NaNs have one code, and so have 0 and -0.
func mergeEqualFloats(v *view) []uint32 {
	var zeroes, nans []uint32
	for code := uint32(1); int(code) < v.domain.size(); code++ {
		ordinal, _ := v.domain.ordinal(code)
		switch x := duck.OrdinalFloat(ordinal); {
		case math.IsNaN(x):
			nans = append(nans, code)
		case ordinal == 0:
			zeroes = slices.Insert(zeroes, 0, code)
		case x == 0:
			zeroes = append(zeroes, code)
		}
	}
	if len(zeroes) < 2 && len(nans) < 2 {
		return v.table
	}
	merged := make([]uint32, v.domain.size())
	for code := range merged {
		merged[code] = uint32(code)
	}
	for _, equal := range [][]uint32{zeroes, nans} {
		for _, code := range equal {
			merged[code] = equal[0]
		}
	}
	return compose(v.table, merged)
}

// compose gives what a table has for each entry of another, which is nil for one that changes nothing.
func compose[T any](first []uint32, then []T) []T {
	if first == nil {
		return then
	}
	composed := kernel.Large[T](len(first))
	for i, code := range first {
		composed[i] = then[code]
	}
	return composed
}
