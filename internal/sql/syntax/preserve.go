package syntax

import "strings"

// A Preserved says which pairs of rows a PRESERVE clause is about.
type Preserved string

// The kinds of PRESERVE.
const (
	EveryPair Preserved = "ORDER"
	Trend     Preserved = "TREND"
	Neighbors Preserved = "NEIGHBORS"
)

// A Preserve is a PRESERVE clause.
type Preserve struct {
	Kind   Preserved
	Offset int
	// Table lists the neighbours. It is blank if the caller supplies them.
	Table      string
	Column     ColumnName // blank for the default
	Resolution Tolerance
	Mistakes   float64
	// Method is IFOCUS, IREFINE or ROUNDROBIN, or blank for the default.
	Method string
}

func (c *cursor) startsPreserve() bool {
	return c.sees("preserve") && (c.peek(1).is("trend", "neighbors", "neighbours") || c.peek(1).is("order") && !c.peek(2).is("by"))
}

// anotherPreserve reads a PRESERVE clause onto a list of them.
func (c *cursor) anotherPreserve(earlier []*Preserve, text string) ([]*Preserve, error) {
	p, err := c.preserve(text)
	if err != nil {
		return nil, err
	}
	for _, other := range earlier {
		if other.Kind != p.Kind || other.Table != p.Table || other.Method != p.Method ||
			p.Column.Text == "" || other.Column.Text == "" || strings.EqualFold(other.Column.Text, p.Column.Text) {
			return nil, errorAt(p.Offset, "PRESERVE may repeat only with the same kind and method, each time OF another column")
		}
	}
	return append(earlier, p), nil
}

func (c *cursor) preserve(text string) (p *Preserve, err error) {
	p = &Preserve{Offset: c.peek(-1).start, Kind: Neighbors}
	switch {
	case c.accept("order"):
		p.Kind = EveryPair
	case c.accept("trend"):
		p.Kind = Trend
	case !c.accept("neighbors") && !c.accept("neighbours"):
		return nil, c.fail("PRESERVE needs ORDER, TREND or NEIGHBORS")
	case c.accept("in"):
		p.Table = c.name("a table of neighbouring pairs", &err)
	}
	for given := map[string]bool{}; err == nil && c.peek(0).is("of", "resolution", "mistakes", "using"); {
		option := strings.ToUpper(c.peek(0).text)
		if given[option] {
			return nil, c.fail("%s is given twice", option)
		}
		c.next()
		given[option], err = true, c.preserveOption(p, option, text)
	}
	return p, err
}

func (c *cursor) preserveOption(p *Preserve, option, text string) (err error) {
	start := c.peek(0).start
	switch option {
	case "OF":
		p.Column, err = c.columnName(text, "OF")
	case "RESOLUTION":
		p.Resolution, err = c.tolerance("RESOLUTION", false)
	case "MISTAKES":
		var percent, ok bool
		p.Mistakes, percent, ok = c.amount()
		if !ok || !percent || p.Mistakes >= 1 {
			err = errorAt(start, "MISTAKES needs a share of the pairs below 100%%, such as 5%%")
		}
	default:
		p.Method = strings.ToUpper(c.peek(0).text)
		if !c.next().is("ifocus", "irefine", "roundrobin") {
			err = errorAt(start, "USING needs IFOCUS, IREFINE or ROUNDROBIN")
		}
	}
	return err
}

func (p *Preserve) promise() string {
	text := map[Preserved]string{
		EveryPair: "the order is right", Trend: "each rise and fall is real", Neighbors: "neighbours are in their true order",
	}[p.Kind]
	if p.Column.Text != "" {
		text += " for " + p.Column.Text
	}
	if p.Resolution != (Tolerance{}) {
		text += ", except between values within " + p.Resolution.String() + " of each other"
	}
	if p.Mistakes > 0 {
		text += ", for all but " + Percent(p.Mistakes) + " of the pairs"
	}
	return text
}
