package cached

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/budget"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

var (
	// errIndirect says that an expression cannot be had in the way that was tried. Another way may work.
	errIndirect = fmt.Errorf("%w: an expression has too many values, or fails for some", ErrUnsupported)
	errTooLarge = fmt.Errorf("%w: it has too many cells or values to hold in memory", ErrUnsupported)
	// errStale says that a column has been damaged or evicted. The next compiler opens it afresh.
	errStale = fmt.Errorf("%w: its files have changed", ErrMissing)
	// errDeferred stops a hurried compiler where there is work to do.
	errDeferred = errors.New("the expression has not been evaluated")
)

// A missingError names a column to fill.
type missingError struct{ column.Spec }

func (m missingError) Error() string { return fmt.Sprintf("%v: %s", ErrMissing, m.Expr) }
func (missingError) Unwrap() error   { return ErrMissing }
func (m missingError) id() string    { return specID(m.Spec) }

func specID(spec column.Spec) string {
	return fmt.Sprint(spec.Table.Version(), spec.Expr, spec.Entries)
}

// A plan is a compiled pass.
type plan struct {
	filter allOf
	keys   []*view
	// own has the columns of the pass's table, but not those of dimensions.
	own []*column.Column
	// subsets[0] is all the rows that pass the filter.
	subsets []*subset
	tallies []*tally
	outputs []output
}

// A compiler makes the plan for one pass, from the columns that are cached now.
type compiler struct {
	*Scanner
	ctx     context.Context
	pass    *cells.Pass
	parts   []column.Part
	account *budget.Account
	// hurried has the compiler skip whatever takes more than opening files, and so make no plan.
	hurried bool
	crowded func(pass *cells.Pass, most int64) bool

	plan
	// columns are those that have been opened. Their files stay mapped while the compiler is reachable.
	columns  []*column.Column
	opened   map[string]*view
	views    map[string]*view
	measures map[string]*sharedMeasure
}

func (p *Program) newCompiler(ctx context.Context) *compiler {
	s := p.scanner
	return &compiler{
		Scanner: s, ctx: ctx, pass: p.pass, parts: s.store.Parts(p.pass.Table), account: s.memory.Open(), crowded: p.Crowded,
		opened: map[string]*view{}, views: map[string]*view{}, measures: map[string]*sharedMeasure{},
	}
}

// expressions lists all those of a pass.
func expressions(pass *cells.Pass) *syntax.Expr {
	all := slices.Clone(pass.Filter)
	for _, key := range pass.Keys {
		all = append(all, key.Expr)
	}
	for _, partial := range pass.Partials {
		all = slices.Concat(all, partial.Args, partial.Filter)
	}
	for _, j := range pass.Joins {
		all = append(all, j.On...)
	}
	return &syntax.Expr{Op: syntax.List, Args: all}
}

// screen refuses the passes that need no look at the cache to be refused.
func screen(pass *cells.Pass) error {
	remote := func(t *catalog.Snapshot) bool { return t.Remote != nil || t.Relation != "" }
	unsteady := func(e *syntax.Expr) bool {
		return e.Subquery() || e.ReadsClock() || e.Aggregate() || e.Op == syntax.Window
	}
	switch {
	case remote(pass.Table):
		return unsupportedf("the table is not in files on this machine")
	case pass.Table.Files.Rows() > math.MaxUint32:
		return unsupportedf("the table has too many rows")
	case len(pass.Keys)+len(pass.Partials) == 0:
		return unsupportedf("the cells have no columns")
	case expressions(pass).Any(unsteady):
		return unsupportedf("an expression depends on more than its row")
	}
	for _, j := range pass.Joins {
		if j.Drawn != nil || slices.ContainsFunc(j.Tables, remote) || len(j.Keys) == 0 {
			return unsupportedf("the join to %s is not a look-up", j.Label())
		}
		if !direct(j) && !j.Reduced && j.Tables.Rows() > max(smallDomain, pass.Table.Files.Rows()/8) {
			return unsupportedf("the join to %s would read too many rows", j.Label())
		}
	}
	return nil
}

// compile makes the plan. Where a file has changed since it was opened, the error is errStale.
func (c *compiler) compile() error {
	err := c.compileParts()
	if (err != nil || !c.hurried) && !c.intact() {
		return errStale
	}
	return err
}

func (c *compiler) compileParts() error {
	c.subsets = []*subset{{}}
	steps := []func() error{c.openColumns}
	for _, j := range c.pass.Joins { // even one whose columns are unused must not repeat a row
		steps = append(steps, func() error {
			_, err := c.function(j.Match)
			return err
		})
	}
	for _, condition := range c.pass.Filter {
		steps = append(steps, func() error {
			p, err := c.condition(condition)
			if err == nil {
				c.filter = c.filter.and(p)
			}
			return err
		})
	}
	for _, key := range c.pass.Keys {
		steps = append(steps, func() error {
			v, err := c.key(key)
			c.keys = append(c.keys, v)
			return err
		})
	}
	for i, partial := range c.pass.Partials {
		steps = append(steps, func() error { return c.partial(cells.PartialName(i), partial) })
	}
	for _, step := range steps {
		if err := cache.Guard(step); err != nil && !errors.Is(err, errDeferred) {
			return err
		}
	}
	return nil
}

// openColumns opens every column that the pass names, so that a hurried compiler misses none.
func (c *compiler) openColumns() error {
	for _, name := range expressions(c.pass).Columns() {
		table := c.pass.Table
		own, found := catalog.FindColumn(table.Columns, name)
		if j := c.joinOf(name); j != nil && direct(j) {
			table = j.Tables[0]
			own, found = dimensionColumn(j, name)
		}
		if !found || !own.Type.Native() {
			continue
		}
		if _, err := c.stored(table, syntax.Col(own.Name), own.Type); err != nil && !errors.Is(err, errIndirect) {
			return err
		}
	}
	return nil
}

func (c *compiler) intact() bool {
	intact := true
	for _, loaded := range c.columns {
		intact = loaded.Intact() && intact
	}
	return intact
}

func (c *compiler) typeOf(e *syntax.Expr) (duck.Type, error) {
	t, err := c.binder.TypeOf(c.ctx, e, c.pass.Columns)
	if _, refused := errors.AsType[*duck.Error](err); refused {
		return "", errIndirect
	}
	return t, err
}

// charge takes memory from the scanner's, until the work ends.
func (c *compiler) charge(bytes int) error {
	err := c.account.Add(int64(bytes))
	if errors.Is(err, budget.ErrTooLarge) {
		return errTooLarge
	}
	return err
}

// A finding is the result of some work on a domain. Only the fields of its kind are set.
type finding struct {
	table    []uint32
	sorted   []uint32
	domain   domain
	set      []uint64
	ordinals []int64
	floats   []float64
	// least and greatest bound the ordinals.
	least, greatest int64
	// columns has a table and a domain for each of a join's.
	columns []*finding
	// failure is ErrUnsupported, for work that would fail again.
	failure error
}

func (f *finding) bytes() int {
	bytes := 4*(len(f.table)+len(f.sorted)) + 8*(len(f.set)+len(f.ordinals)+len(f.floats))
	if d, ok := f.domain.(listed); ok {
		bytes += d.HeapBytes()
	}
	for _, column := range f.columns {
		bytes += column.bytes()
	}
	return bytes
}

// find does some work, unless it has been done under the same id. It first charges about the bytes of the result.
func (c *compiler) find(id string, bytes int, work func(*finding) error) (*finding, error) {
	id = duck.ModeOf(c.ctx).String() + id
	f, known := c.findings.Get(id)
	if !known && c.hurried {
		return nil, errDeferred
	}
	if err := c.charge(bytes); err != nil {
		return nil, err
	}
	if !known {
		f = &finding{}
		if err := work(f); errors.Is(err, errIndirect) || errors.Is(err, errRepeats) {
			f = &finding{failure: err}
		} else if err != nil {
			return nil, err
		}
		c.findings.Add(id, f)
	}
	return f, f.failure
}
