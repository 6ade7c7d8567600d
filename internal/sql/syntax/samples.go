package syntax

// CreateSample is CREATE SAMPLE name ON table STRATIFIED BY (columns) [CAP n], or KEYED BY (column).
type CreateSample struct {
	Name, Table string
	Columns     []ColumnName
	Keyed       bool
	Cap         int64 // 0 when not given
}

// DropSample is DROP SAMPLE name [ON table].
type DropSample struct{ Name, Table string }

// ShowSamples is SHOW SAMPLES.
type ShowSamples struct{}

func (*CreateSample) statement() {}
func (*DropSample) statement()   {}
func (ShowSamples) statement()   {}

// name reads an identifier, or sets *err if that is still nil.
func (c *cursor) name(what string, err *error) string {
	if t := c.peek(0); *err == nil && (t.kind != wordToken && t.kind != nameToken || t.value() == "") {
		*err = c.fail("expected the name of %s", what)
	}
	return c.next().value()
}

// expect steps over some words, or sets *err if that is still nil.
func (c *cursor) expect(err *error, words ...string) {
	if !c.accept(words...) && *err == nil {
		*err = c.fail("expected %s, as in CREATE SAMPLE by_city ON trips STRATIFIED BY (city) CAP 4000, or KEYED BY (user_id)", words[0])
	}
}

func (c *cursor) createSample() (s *CreateSample, err error) {
	s = &CreateSample{Name: c.name("the sample", &err)}
	c.expect(&err, "ON")
	s.Table = c.name("a table", &err)
	s.Keyed = c.accept("keyed", "by")
	if !s.Keyed {
		c.expect(&err, "STRATIFIED", "BY")
	}
	c.expect(&err, "(")
	for more := true; more && err == nil; more = c.accept(",") {
		start := c.peek(0).start
		s.Columns = append(s.Columns, ColumnName{c.name("a column", &err), start})
	}
	c.expect(&err, ")")
	if err != nil {
		return nil, err
	}
	if s.Keyed && len(s.Columns) > 1 {
		return nil, errorAt(s.Columns[1].Offset, "a sample is keyed by one column")
	}
	if !s.Keyed && c.accept("cap") {
		start := c.peek(0).start
		rows, percent, ok := c.amount()
		s.Cap = int64(min(rows, 1e15))
		if !ok || percent || float64(s.Cap) != rows || s.Cap == 0 {
			return nil, errorAt(start, "CAP needs a whole number of rows")
		}
	}
	return s, c.finish("CREATE SAMPLE")
}

func (c *cursor) dropSample() (s *DropSample, err error) {
	s = (&DropSample{Name: c.name("the sample", &err)})
	if c.accept("on") {
		s.Table = c.name("a table", &err)
	}
	if err != nil {
		return nil, err
	}
	return s, c.finish("DROP SAMPLE")
}
