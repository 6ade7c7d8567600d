package postgres

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A restatement is a client's query as the gate gets it.
type restatement struct {
	sql     string
	session *ballpark.Session
	// moved says that positions in sql are not those of the client's text.
	moved bool
}

// translate rewrites what only Postgres would understand:
//
//	SELECT x FROM public.t                     SELECT x FROM t
//	SELECT version()                           SELECT 'PostgreSQL …' AS version
//	SELECT relname FROM pg_catalog.pg_class    WITH bp_pg_class AS (…) SELECT relname FROM bp_pg_class
func (c *conn) translate(sql string) (restatement, error) {
	t := &translator{conn: c, tokens: syntax.Tokens(sql), edits: map[int]string{}}
	for i := range t.tokens {
		t.onCatalog = t.onCatalog || t.relation(i) != "" && (t.at(i-1).Is("from", "join") || t.qualifier(i) != "") ||
			t.at(i+1).Is("(") && strings.Contains(definitions[t.at(i).Name()+"(*)"], ownPrefix)
	}
	if t.onCatalog {
		if err := t.list(); err != nil {
			return restatement{}, err
		}
	}
	t.rewrite()

	out, done := restatement{session: c.session}, 0
	var text strings.Builder
	for i, token := range t.tokens {
		if edit, edited := t.edits[i]; edited {
			start, end := token.Span()
			text.WriteString(sql[done:start] + edit + strings.Repeat(" ", max(0, end-start-len(edit))))
			done = end
			out.moved = out.moved || len(edit) > end-start
		}
		if text.Len() > syntax.MaxStatementBytes {
			break // the gate will refuse it
		}
	}
	out.sql = text.String() + sql[done:]
	if !t.onCatalog {
		return out, nil
	}
	// What the catalog says must not depend on the client's settings.
	out.sql = t.withRelations(out.sql)
	out.session = c.session.Copy()
	out.moved = true
	return out, out.session.Set(ballpark.Settings{Error: "off", TimeLimit: "off"})
}

type translator struct {
	*conn
	tokens []syntax.Token
	edits  map[int]string // the new text of tokens
	// onCatalog says that the query reads a relation of the catalog, and then the rest is set.
	onCatalog bool
	// tables has the views too, last.
	tables        []ballpark.Table
	views, macros []ballpark.Definition
}

// list finds what the catalog has for the client.
func (t *translator) list() (err error) {
	if t.tables, err = t.Tables(t.alive); err != nil {
		return err
	}
	t.views, t.macros, err = t.session.Definitions(t.alive)
	for _, view := range t.views {
		t.tables = append(t.tables, ballpark.Table{Name: view.Name, Columns: view.Columns})
	}
	return err
}

func (t *translator) at(i int) (token syntax.Token) {
	if i >= 0 && i < len(t.tokens) {
		token = t.tokens[i]
	}
	return token
}

// qualifier gives the system schema before a token, if there is one.
func (t *translator) qualifier(i int) string {
	if schema := t.at(i - 2).Name(); t.at(i-1).Is(".") && (schema == "pg_catalog" || schema == "information_schema") {
		return schema
	}
	return ""
}

// relation gives the name that stands in for a token, if it is a relation of the catalog.
func (t *translator) relation(i int) string {
	switch name := t.at(i).Name(); {
	case t.at(i + 1).Is("("):
	case t.qualifier(i) == "information_schema" && definitions[name] != "":
		return name
	case strings.HasPrefix(name, "pg_") && definitions[ownPrefix+name] != "":
		return ownPrefix + name // the sandbox bars a WITH from hiding DuckDB's own pg_class
	}
	return ""
}

// replace puts text in the place of the tokens from first to last, and returns last.
func (t *translator) replace(first, last int, text string) int {
	for i := first; i <= last; i++ {
		t.edits[i], text = text, ""
	}
	return last
}

func (t *translator) rewrite() {
	closers := map[int]int{}
	var open []int
	for i, token := range t.tokens {
		if token.Is("(") {
			open = append(open, i)
		} else if last := len(open) - 1; token.Is(")") && last >= 0 {
			closers[open[last]] = i
			open = open[:last]
		}
	}
	listing := t.at(0).Is("select")
	for i := range t.tokens {
		listing = listing && (t.at(i).Depth() > 0 || !t.at(i).Is("from", "where"))
		first, name := i, t.at(i).Name()
		if t.qualifier(i) != "" {
			first -= 2
		}
		_, gone := t.edits[i]
		switch {
		case name == "" || gone:
		case t.at(i+1).Is(".") && t.at(i+2).Name() != "" &&
			(name == "public" || t.qualifier(i+2) != "" || name == strings.ToLower(t.database) && t.at(i+2).Name() == "public"):
			t.replace(i, i+1, "")
		case t.onCatalog && t.relation(i) != "":
			t.edits[i] = t.relation(i)
		case t.at(i).Is("operator") && closers[i+1] > 0 && t.qualifier(i+4) != "":
			t.replace(closers[i+1], closers[i+1], "")
			t.replace(i, i+3, "")
		case t.at(i).Is("collate") && t.onCatalog:
			t.replace(i, i+1, "")
			if t.qualifier(i+3) != "" {
				t.replace(i+2, i+3, "")
			}
		case isoCasts[name] != "" && closers[i+1] == i+5 && t.at(i+2).IsString() && isoFormat.MatchString(t.at(i+4).Value()):
			t.edits[i], t.edits[i+3], t.edits[i+4] = "CAST", "", " AS "+isoCasts[name]
		case t.onCatalog && t.cast(first, i):
		default:
			last, replaced := t.call(i, closers[i+1])
			if replaced && listing && t.at(i).Depth() == 0 && t.at(first-1).Is("select", ",") &&
				(last+1 == len(t.tokens) || t.at(last+1).Is(",", "from", ";")) {
				t.edits[last] += " AS " + duck.Name(name)
			}
		}
	}
}

// Superset writes the ends of a time range as to_timestamp('…', 'YYYY-MM-DD HH24:MI:SS.US'), which is a cast.
var (
	isoCasts  = map[string]string{"to_date": "DATE", "to_timestamp": "TIMESTAMP"}
	isoFormat = regexp.MustCompile(`^YYYY-MM-DD( HH24:MI:SS(\.US)?)?$`)
)

// systemTypes are the types of the catalog, and what stands in for them.
var systemTypes = map[string]string{
	"regclass": "BIGINT", "regtype": "VARCHAR", "regproc": "VARCHAR",
	"regnamespace": "VARCHAR", "name": "VARCHAR", "int2vector": "BIGINT[]",
}

// cast rewrites a type of the catalog that starts at first and is named at i. A name
// that is cast to regclass becomes its table's number.
func (t *translator) cast(first, i int) bool {
	standIn, subject := systemTypes[t.at(i).Name()], first-2
	if t.at(first-1).Is(":") && t.at(first-2).Is(":") {
		subject--
	} else if !t.at(first-1).Is("as") || !t.at(i+1).Is(")") || t.at(i).Is("name") {
		return false
	}
	if standIn == "" {
		return false
	}
	t.edits[i] = standIn
	name := t.at(subject).Value()
	if t.at(subject).IsString() {
		name = duck.Text(name)
	}
	if t.at(i).Is("regclass") && (t.at(subject).IsString() || t.at(subject).IsParameter()) {
		t.edits[subject] = strings.Replace(definitions["to_regclass(*)"], "*", name, 1)
	}
	return true
}

// call rewrites a function of Postgres that is named at i and ends at closer, which is
// 0 if it has no brackets. It gives the call's last token.
func (t *translator) call(i, closer int) (last int, replaced bool) {
	name, last := t.at(i).Name(), max(i, closer)
	if t.at(i-1).Is("as") || t.at(i-1).Is(".") && t.qualifier(i) == "" ||
		closer == 0 && !t.at(i).Is("current_user", "session_user", "current_role", "current_schema", "current_catalog") {
		return i, false
	}
	if value, known := t.constant(name, t.at(i+2)); known {
		return t.replace(i, last, t.keepingParameters(i, last, value)), true
	}
	if before, after, wraps := strings.Cut(definitions[name+"(*)"], "(*)"); wraps {
		t.edits[i], t.edits[last] = before, ")"+after
		return last, true
	}
	return i, false
}

// keepingParameters adds to sql a use of each parameter among the tokens that sql replaces.
func (t *translator) keepingParameters(first, last int, sql string) string {
	var parameters []string
	for _, token := range t.tokens[first : last+1] {
		if token.IsParameter() {
			parameters = append(parameters, token.Value()+"::TEXT")
		}
	}
	if parameters == nil {
		return sql
	}
	return "if(concat(" + strings.Join(parameters, ", ") + ") IS NULL, NULL, " + sql + ")"
}

// constant gives the value of a function that does not depend on its arguments, other than a variable's name.
func (t *translator) constant(name string, argument syntax.Token) (sql string, known bool) {
	switch name {
	case "version":
		return duck.Text("PostgreSQL " + version + " (Ballpark on DuckDB " + ballpark.EngineVersion() + ")"), true
	case "current_user", "session_user", "current_role", "pg_get_userbyid":
		return duck.Text(t.values["session_authorization"]), true
	case "current_database", "current_catalog":
		return duck.Text(t.database), true
	case "pg_backend_pid":
		return strconv.Itoa(int(t.pid)), true
	case "current_setting":
		if t.onCatalog && argument.IsParameter() {
			return "(SELECT setting FROM bp_settings WHERE lower(bp_settings.name) = lower(" + argument.Value() + "))", true
		}
		value, known := t.values[strings.ToLower(argument.Value())]
		return duck.Text(value), known && argument.IsString()
	default:
		// A stand-in that suits the catalog would be a wrong answer on a table.
		sql = definitions[name+"()"]
		return sql, sql != "" && (t.onCatalog || strings.HasPrefix(name, "pg_") || strings.HasPrefix(name, "current_"))
	}
}
