package access

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
)

// A panel takes in the columns and the measures of the one that it replaces, up to so many.
const mostPanelColumns, mostPanelMeasures = 16, 6

// panels lists the statistics with a panel that draws keys as some spec asks.
func (t *Table) panels(ctx context.Context, spec catalog.PanelSpec) ([]*catalog.Statistic, error) {
	all, err := t.library.All(ctx)
	return slices.DeleteFunc(slices.Clone(all), func(s *catalog.Statistic) bool {
		return s.Panel == nil || !s.Panel.Alike(spec) || s.Subject != s.Panel.Subject()
	}), err
}

// PanelNeed is the need for a panel with all that a spec asks for. It is nil if there is one.
func (t *Table) PanelNeed(ctx context.Context, spec catalog.PanelSpec) (*collect.Need, error) {
	panels, err := t.panels(ctx, spec)
	if err != nil || slices.ContainsFunc(panels, func(s *catalog.Statistic) bool { return s.Panel.Covers(spec) }) {
		return nil, err
	}
	wide := spec.With(spec)
	for _, other := range panels {
		if both := wide.With(other.Panel.PanelSpec); len(both.Columns) <= mostPanelColumns && len(both.Measures) <= mostPanelMeasures {
			wide = both
		}
	}
	need := &collect.Need{Library: t.library, Subject: wide.Subject(), Rows: t.Snapshot.Known.Rows(), Panel: &spec, Table: t.Snapshot.Table.Name}
	need.Label = "sample keyed by " + syntax.Spelled(spec.Key)
	need.Replaces = func(s *catalog.Statistic) bool { return s.Panel != nil && wide.Covers(s.Panel.PanelSpec) }
	need.Take = func(ctx context.Context, s *catalog.Statistic, file string) error {
		s.Panel = &catalog.Panel{PanelSpec: wide}
		return new(t.library.Builder()).TakePanel(ctx, s.Panel, file)
	}
	return need, nil
}

var errNoPanel = errors.New("no panel")

// panel finds one for a request, and makes its family. If there is none the error is the need, or else errNoPanel.
func (t *Table) panel(ctx context.Context, r *Request, spec catalog.PanelSpec) (*catalog.Panel, *Family, error) {
	if !t.Site.Traits().Sealed || spec.Weighted && len(t.Snapshot.Fresh) > 0 { // new rows may make any key heavy
		return nil, nil, errNoPanel
	}
	panels, err := t.panels(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(panels, func(s *catalog.Statistic) bool { return s.Panel.Covers(spec) })
	if i < 0 {
		need, err := t.PanelNeed(ctx, spec)
		if err != nil || need == nil || r.withheld[need.Subject] != "" {
			return nil, nil, cmp.Or(err, errNoPanel)
		}
		return nil, nil, need
	}
	t.library.Use(r.Began, func(s *catalog.Statistic) bool { return s == panels[i] })
	p := panels[i].Panel
	if p.File == "" {
		return nil, nil, Refusef("a few values of %s have too many of the rows for a sample of them", syntax.Spelled(spec.Key))
	}
	seal := p.Seal(t.dir)
	if damage := seal.Verify(); damage != nil {
		t.library.Reread()
		return nil, nil, damage
	}
	r.Work.Panels = append(r.Work.Panels, seal)
	stored := *p.Family
	stored.Segments = slices.Clone(stored.Segments)
	stored.Segments[0].File = p.File // which changes with the version of the samples
	family := t.newFamily(&stored)
	family.Source.Columns = p.Held(t.samples.Columns)
	family.Source.Name += " " + strings.Join(p.Columns, ",")
	return p, family, nil
}
