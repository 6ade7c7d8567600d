package tune

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// TemplatesOf says what a query asks of each table that it samples. It has none for a query with no plan.
// A key whose rows are counted or totalled needs a keyed family only where no panel can be collected, which local says.
func TemplatesOf(planned *plan.Plan, local func(catalog.Snapshots) bool) (templates []catalog.Template) {
	if planned == nil {
		return nil
	}
	for _, p := range planned.Root.Scans() {
		own := catalog.Template{Table: p.Table.Table.Name}
		key := p.Distinct
		if p.PerKey != nil {
			key = p.PerKey.Key
		}
		if key == "" {
			own.Columns = columnsOf(p)
		} else if !local(catalog.Snapshots{p.Table}) {
			own.Keys = []string{key}
		}
		for _, joined := range p.Joins {
			byPanel := p.Distinct != "" && own.Keys == nil && joined.Tables != nil && joined.Tables[0] == p.Table
			if joined.Shared != nil && joined.Large(p.Table) && !byPanel && (p.Distinct == "" || p.Distinct == joined.Shared[0].Own) {
				own.Keys = []string{joined.Shared[0].Own}
				templates = append(templates, catalog.Template{Table: joined.Label(), Keys: []string{joined.Shared[0].Other}})
			}
		}
		templates = append(templates, own)
	}
	return templates
}

// columnsOf lists the columns of its own table that a plan groups by, or filters by other than by a range.
func columnsOf(p *plan.Scan) []string {
	var columns []string
	for _, condition := range p.Filter {
		// Strata serve a range of values poorly, and a quantity makes poor strata.
		if _, op, _, _ := condition.AgainstConstant(); !strings.ContainsAny(op, "<>") || op == "<>" {
			columns = append(columns, condition.Columns()...)
		}
	}
	for _, key := range p.Keys {
		columns = append(columns, key.Expr.Columns()...)
	}
	slices.Sort(columns)
	return slices.DeleteFunc(slices.Compact(columns), func(name string) bool { return syntax.Untagged(name) != name })
}
