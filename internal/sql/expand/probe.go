package expand

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A probe is a query respelled so that DuckDB gives it a tree, with a position for every name. It is never run.
//
//	EXPLAIN ANALYZE SELECT 1        SELECT 1
//	DESCRIBE v                      DESCRIBE FROM v
//	TABLE v                         FROM v
//	PIVOT v ON city USING sum(x)    FROM v SELECT city , sum(x)
type probe struct {
	sql    string
	tokens []syntax.Token // of the query
	// tokenAt has the number of the token that starts at each position of sql.
	tokenAt map[int]int
	// bare has the tokens that it puts a FROM before.
	bare map[int]bool
}

// newProbe also puts other words in the place of some tokens.
func newProbe(sql string, tokens []syntax.Token, respelled map[int]string) *probe {
	p := &probe{tokens: tokens, tokenAt: map[int]int{}, bare: map[int]bool{}}
	var text strings.Builder
	done := 0
	for i := pastExplain(tokens); i < len(tokens); i++ {
		start, end := tokens[i].Span()
		if start > done { // DuckDB shortens spaces that are not ASCII, which would move the positions
			text.WriteByte('\n')
		}
		done = end
		if tokens[i].Is("table") && !at(tokens, i-1).Is(".", "as") {
			p.bare[i+1] = true
			continue
		}
		if p.bare[i] || describes(tokens, i) {
			p.bare[i] = true
			text.WriteString(" FROM ")
		}
		p.tokenAt[text.Len()] = i
		text.WriteString(cmp.Or(respelled[i], sql[start:end]))
	}
	p.sql = text.String()
	return p
}

func pastExplain(tokens []syntax.Token) (i int) {
	switch {
	case !at(tokens, 0).Is("explain"):
		return 0
	case at(tokens, 1).Is("("):
		return closer(tokens, 1) + 1
	default:
		return 2
	}
}

// describes reports whether a token is the name that DESCRIBE or its like is given in place of a query.
func describes(tokens []syntax.Token, i int) bool {
	return at(tokens, i-1).Is("describe", "desc", "show", "summarize") && (i == 1 || at(tokens, i-2).Is("(")) &&
		(tokens[i].Name() != "" || tokens[i].IsString()) && !startsQuery(tokens[i]) && !tokens[i].Is("all")
}

func startsQuery(t syntax.Token) bool {
	return t.Is("select", "from", "with", "values", "table", "pivot", "unpivot", "describe", "summarize", "show")
}

// withoutPivots respells each PIVOT … ON as a plain query. One with no IN list stands for several statements, and so has no tree.
func withoutPivots(tokens []syntax.Token) map[int]string {
	respelled := map[int]string{}
	for i, pivot := range tokens {
		if !pivot.Is("pivot", "pivot_wider") {
			continue
		}
		for next := i + 1; next < len(tokens) && tokens[next].Depth() >= pivot.Depth(); next++ {
			t := tokens[next]
			if t.Depth() > pivot.Depth() {
				continue
			}
			if t.Is("on") {
				respelled[i], respelled[next] = "FROM", "SELECT"
			} else if t.Is("using") && respelled[i] != "" {
				respelled[next] = ","
			}
			if t.Is("using", "join", "union", "except", "intersect") {
				break
			}
		}
	}
	return respelled
}

// parse gives DuckDB's tree, or else its report of why there is none.
func (p *probe) parse(ctx context.Context, engine *duck.Engine) (tree node, _ error) {
	rows, err := engine.Rows(ctx, "SELECT json_serialize_sql("+duck.Text(p.sql)+", skip_null := true)")
	if err != nil {
		return nil, err
	}
	serialized, _ := rows[0][0].(string)
	if json.Unmarshal([]byte(serialized), &tree) != nil {
		return nil, syntax.ErrTooDeep
	}
	return tree, nil
}

// failure gives the error in a tree, with its position in the query.
func (p *probe) failure(tree node) *duck.Error {
	failure := &duck.Error{Kind: "Parser", Message: text(tree, "error_message"), Offset: -1}
	if text(tree, "error_type") != "parser" {
		failure.Kind, failure.Message = "Binder", "views and macros cannot be used in this kind of statement"
	}
	position, err := strconv.Atoi(text(tree, "position"))
	if i, found := p.tokenAt[position]; found && err == nil {
		failure.Offset, _ = p.tokens[i].Span()
	}
	return failure
}
