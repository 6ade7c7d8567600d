// Package pgsql restates Postgres's SQL in DuckDB's.
//
//	SELECT distance / 500, round(avg(late)::numeric, 1) FROM t ORDER BY 1 DESC
//	SELECT ("distance" // 500) AS "?column?", CAST(… AS DECIMAL(38,1)) AS "round" FROM "t" ORDER BY 1 DESC NULLS FIRST
//
// The result is plain text that means the same in every session. So the sandbox, the planner, the caches and
// a cluster need to know nothing of the dialect.
//
// Text that both engines accept gets Postgres's meaning, or is refused. Most of the differences hang on types, so the
// translator gives each expression its Postgres type as it reads it, in one pass. What only DuckDB has keeps its meaning,
// and DuckDB is asked for its type. Where even that is not known, Postgres would not have taken the query.
package pgsql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Session is what a statement's names may stand for.
type Session interface {
	// Relation finds a table or a view. It is nil if there is none.
	Relation(schema, name string) (*Relation, error)
	// Describe gives the columns of a query in DuckDB's SQL, or none if it is mistaken.
	Describe(sql string) ([]Column, error)
	// Setting gives the value of one, by its name in lower case.
	Setting(name string) (value string, known bool)
	// Functions are those that the session has beyond this package's.
	Functions() Signatures
	// Definitions lists, as in a WITH, what a translated query needs for the session's relations and functions.
	Definitions(query string) (string, error)
}

// A Relation is a table or a view.
type Relation struct {
	// SQL names it for DuckDB.
	SQL     string
	Columns []Column
	// System says that it is the catalog's. Tools ask there for the hidden column xmin, which tells when a row changed.
	System bool
	// Order has columns by which its rows are sorted in a query that asks for no order, since tools rely on Postgres's.
	Order []string
}

// A Column is a name and a type.
type Column struct {
	Name string
	Type Type
}

// A Param is a parameter. Its Type may be the zero one, and the statement then decides.
type Param struct {
	Type Type
	// Text is its value in Postgres's text format, or nil for NULL.
	Text *string
}

// A Translation is a statement in DuckDB's SQL.
type Translation struct {
	SQL string
	// Columns are those of a query, or of the view that the statement makes. They are nil if only DuckDB knows them.
	Columns []Column
	// View names that view.
	View string
	// Params has each parameter's type, as far as the statement decides it.
	Params []Type
	// Changes has the calls of set_config, which are left to the caller.
	Changes []Change

	places []place
}

// A Change is a new value for a setting.
type Change struct {
	Name, Value string
	// Local says that it ends with the transaction.
	Local bool
}

// An Error is a mistake in a statement, or a refusal of it.
type Error struct {
	// State is its SQLSTATE code.
	State   string
	Message string
	// Offset is the byte of the statement at fault.
	Offset int
}

func (e *Error) Error() string { return e.Message }

const (
	stateRefused   = "0A000"
	stateBadValue  = "22023"
	stateBadText   = "22P02"
	stateSyntax    = "42601"
	stateNoSetting = "42704"
)

// Translate restates a statement, with the values of its parameters written in.
// Its error is an *Error, a syntax.Limit or the session's.
func Translate(s Session, sql string, params []Param) (*Translation, error) {
	return (&translator{Session: s, source: sql, params: params}).translate()
}

// Draft is Translate for a statement whose parameters have no values yet. They stay in its SQL, which has the same columns.
func Draft(s Session, sql string, params []Param) (*Translation, error) {
	return (&translator{Session: s, source: sql, params: params, drafting: true}).translate()
}

// A translator reads one statement.
type translator struct {
	Session
	source   string
	params   []Param
	drafting bool

	tokens []token
	// at is the number of the next token.
	at    int
	scope *scope
	// ranked says that the statement has a PRESERVE clause, which puts NULL last.
	ranked bool

	// depth, work and probes count towards the limits.
	depth, work int
	probes      map[string][]Column

	out Translation
}

// A stop is the panic with which a translator gives up.
type stop struct{ error }

func (t *translator) translate() (_ *Translation, err error) {
	if len(t.source) > syntax.MaxStatementBytes {
		return nil, syntax.ErrTooLong
	}
	defer func() {
		problem := recover()
		if stopped, is := problem.(stop); is {
			err = stopped.error
		} else if problem != nil {
			panic(problem)
		}
	}()
	for _, p := range t.params {
		t.out.Params = append(t.out.Params, p.Type)
	}
	t.scope = &scope{}
	t.out.SQL, t.out.places = unmarked(t.statement())
	return &t.out, nil
}

func (t *translator) statement() string {
	clauses := t.tokenize()
	all := t.tokens
	t.ranked = slices.ContainsFunc(all[clauses:], func(next token) bool { return next.word == "preserve" })
	switch {
	case t.sees("set", "variable") && len(all) > 4:
		t.at = 4
		return t.verbatim(0, 4) + " " + t.expression().sql + " " + t.verbatim(t.at, len(all))
	case t.sees("create") && t.passViewName():
	case t.accept("explain"):
		t.acceptOne("analyze", "analyse")
		if t.sees("(") && !t.startsQuery(t.at) {
			t.at = t.peek(0).closer + 1
		}
	case t.seesOne("describe", "summarize") && t.startsQuery(1):
		t.at++
	}
	if !t.startsQuery(t.at) {
		t.check(t.startsCommand())
		return t.verbatim(0, len(all))
	}

	first := t.at
	t.tokens = all[:max(clauses, first)]
	q := t.query()
	t.check(t.at == len(t.tokens))
	t.tokens = all
	if !q.open && (first == 0 || t.out.View != "") {
		for _, c := range q.columns {
			if c.Type == record {
				t.refuse("a row as a column")
			}
			t.out.Columns = append(t.out.Columns, Column{c.name, c.settled()})
		}
	}
	sql := t.verbatim(0, first) + " " + t.defined(q.sql) + " " + t.clauses(t.at)
	return strings.TrimSpace(sql)
}

// startsCommand reports whether a statement that is no query may be Ballpark's or DuckDB's own.
func (t *translator) startsCommand() bool { return len(t.tokens) == 0 || t.tokens[0].kind == wordToken }

// passViewName steps over CREATE … VIEW name AS, if that is how the statement starts.
func (t *translator) passViewName() bool {
	view := slices.IndexFunc(t.tokens[:min(5, len(t.tokens))], func(next token) bool { return next.word == "view" })
	as := slices.IndexFunc(t.tokens, func(next token) bool { return next.word == "as" })
	if view < 0 || as < view {
		return false
	}
	for i := view + 1; i < as && t.tokens[i].word != "("; i++ {
		t.out.View = t.tokens[i].name()
	}
	t.at = as + 1
	return true
}

// defined puts the session's definitions before a query.
func (t *translator) defined(query string) string {
	plain, _ := unmarked(query)
	definitions, err := t.Definitions(plain)
	t.must(err)
	if definitions == "" {
		return query
	}
	for _, with := range []string{"WITH RECURSIVE ", "WITH "} {
		if rest, found := strings.CutPrefix(query, with); found {
			return with + definitions + ", " + rest
		}
	}
	return "WITH " + definitions + " " + query
}

func (t *translator) must(err error) {
	if err != nil {
		panic(stop{err})
	}
}

// fail reports a mistake at the token that was read last.
func (t *translator) fail(state, format string, args ...any) {
	t.must(&Error{state, fmt.Sprintf(format, args...), t.peek(-1).start})
}

// refuse reports something that DuckDB cannot do as Postgres does.
func (t *translator) refuse(format string, args ...any) {
	t.fail(stateRefused, "the Postgres port does not support "+format, args...)
}

// refusal is refuse for what only some rows call for: a number that fails when it is reached. A call of error would
// have the query run exactly.
func refusal(what string) value {
	return raw("CAST(" + duck.Text("the Postgres port does not support "+what) + " AS TINYINT)")
}

const (
	// maxWork bounds the bytes that are copied and the columns that are compared. Rules repeat their
	// arguments, so nesting them multiplies the text.
	maxWork = 64 << 20
	// maxDepth bounds the translator's own recursion.
	maxDepth = 4 * syntax.MaxNesting
	// maxProbes is the most questions that one statement may put to DuckDB.
	maxProbes = 1000
)

var errTooLarge = syntax.Limit("restated in DuckDB's SQL, the statement is too large")

func (t *translator) spend(work int) {
	t.work += work
	if t.work > maxWork {
		t.must(errTooLarge)
	}
}

func (t *translator) descend() (ascend func()) {
	t.depth++
	if t.depth > maxDepth {
		t.must(syntax.ErrTooDeep)
	}
	return func() { t.depth-- }
}

// probe asks DuckDB for the columns of a query.
func (t *translator) probe(sql string) []Column {
	sql, _ = unmarked(sql)
	columns, known := t.probes[sql]
	if known {
		return columns
	}
	t.spend(maxWork / maxProbes)
	columns, err := t.Describe(sql)
	t.must(err)
	if t.probes == nil {
		t.probes = map[string][]Column{}
	}
	t.probes[sql] = columns
	return columns
}

// A place is where a translation has something from the statement, and where that stood.
type place struct{ at, from int }

// mark notes that what follows in a translation comes from a token. No SQL has a zero byte.
func (k token) mark() string { return "\x00" + strconv.Itoa(k.start) + "\x00" }

func unmarked(marked string) (string, []place) {
	var text strings.Builder
	var places []place
	for {
		before, rest, found := strings.Cut(marked, "\x00")
		text.WriteString(before)
		if !found {
			return text.String(), places
		}
		var digits string
		digits, marked, _ = strings.Cut(rest, "\x00")
		from, _ := strconv.Atoi(digits)
		places = append(places, place{text.Len(), from})
	}
}

// Origin gives the byte of the statement that a byte of the SQL comes from, or -1.
func (t *Translation) Origin(offset int) int {
	for _, p := range slices.Backward(t.places) {
		if p.at <= offset {
			return p.from
		}
	}
	return -1
}
