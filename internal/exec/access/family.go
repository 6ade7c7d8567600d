package access

import (
	"context"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A Depth counts steps from a family's pilot, its smallest sample.
type Depth int

const (
	// Unread is the depth before the pilot.
	Unread Depth = -1
	// Level is the steps that double a sample.
	Level = Depth(catalog.StepsPerLevel)
	// Beyond is how many steps that do not exist a forecast may look past the deepest.
	Beyond Depth = 2
)

// A Family is a nest of samples, with what queries need of it worked out.
type Family struct {
	Stored *catalog.Family
	Source *scan.Source
	// Designs is indexed by depth, and goes Beyond the deepest.
	Designs []Design
	// Reach is the share of a stratum that a sample holds, by depth and the stratum's class.
	Reach [][]float64

	mu     sync.Mutex
	strata map[string]Stratum // by identity; loaded on first use
}

// A Stratum is the rows of a stratified family with one value of its columns.
type Stratum struct {
	ID    int32
	Class catalog.Class
}

// A Design is the sampling design at one depth: the inclusion probabilities of each class.
type Design []Inclusion

// An Inclusion is how likely a row of one class is to be drawn.
type Inclusion struct {
	// Reach is the chance of being in the sample, and Pilot that of being in the pilot.
	Reach, Pilot float64
	// Rate is the chance of a row outside the pilot, while Reach is below 1.
	Rate stats.Rate
}

func (t *Table) newFamily(stored *catalog.Family) *Family {
	f := &Family{Stored: stored}
	f.Source = &scan.Source{
		Name: t.dir + "/" + stored.Name, Site: t.Site, Dir: t.dir, Family: stored,
		Segments: stored.Segments, Columns: t.samples.Columns, Distinct: t.samples.Distinct,
	}
	if stored.Keyed() {
		f.Source.Files = t.Snapshot.Fresh
	}
	shares := t.samples.TailShares()
	for step := stored.Pilot; step >= stored.Deepest-catalog.Step(Beyond); step-- {
		design, reach := make(Design, stored.Top()+1), make([]float64, stored.Top()+1)
		for c := range design {
			class := catalog.Class(c)
			in := Inclusion{Reach: class.Rate(step), Pilot: class.Rate(stored.Pilot)}
			if in.Reach < 1 {
				in.Rate = stats.NewRate((in.Reach - in.Pilot) / (1 - in.Pilot))
			}
			design[c] = in
			reach[c] = class.Reach(step, shares)
		}
		f.Designs = append(f.Designs, design)
		f.Reach = append(f.Reach, reach)
	}
	return f
}

// Deepest is the depth of the family's largest sample.
func (f *Family) Deepest() Depth { return f.DepthOf(f.Stored.Deepest) }

// DepthOf is the depth of a step.
func (f *Family) DepthOf(step catalog.Step) Depth { return Depth(f.Stored.Pilot - step) }

// Step is the step of a depth, or the deepest if it has none so deep.
func (f *Family) Step(d Depth) catalog.Step {
	if d == Unread {
		return catalog.NoRows
	}
	return f.Stored.Pilot - catalog.Step(min(d, f.Deepest()))
}

func (t *Table) strataOf(ctx context.Context, f *Family) (map[string]Stratum, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.strata != nil {
		return f.strata, nil
	}
	rows, err := t.engine.Rows(ctx, "FROM "+catalog.OwnReader(t.dir+"/"+f.Stored.Strata))
	if err != nil {
		return nil, err
	}
	width := len(f.Stored.Columns)
	f.strata = make(map[string]Stratum, len(rows))
	for _, row := range rows {
		id, _ := row[width].(int64)
		class, _ := row[width+1].(int64)
		f.strata[duck.Identity(row[:width])] = Stratum{int32(id), catalog.Class(class)}
	}
	return f.strata, nil
}
