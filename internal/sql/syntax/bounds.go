package syntax

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// The functions that report an estimate's bounds.
const (
	LowerBound    = "lower_bound"
	UpperBound    = "upper_bound"
	AbsoluteError = "absolute_error"
	RelativeError = "relative_error"
)

var boundFunctions = []string{LowerBound, UpperBound, AbsoluteError, RelativeError}

// BoundMacros defines the bound functions for exact queries, where every value
// is its own bound.
const BoundMacros = `
	CREATE OR REPLACE MACRO lower_bound(x) AS x::DOUBLE;
	CREATE OR REPLACE MACRO upper_bound(x) AS x::DOUBLE;
	CREATE OR REPLACE MACRO absolute_error(x) AS CASE WHEN x::DOUBLE IS NOT NULL THEN 0e0 END;
	CREATE OR REPLACE MACRO relative_error(x) AS absolute_error(x), () AS 0e0`

// ReportsBound reports whether the expression is itself a call of a bound function.
func (e *Expr) ReportsBound() bool { return e.Op == Call && slices.Contains(boundFunctions, e.Name) }

// UsesBounds reports whether the query calls a bound function.
func (q *Query) UsesBounds() bool {
	for i, t := range q.tokens[1:] {
		if t.is("(") && q.tokens[i].is(boundFunctions...) {
			return true
		}
	}
	return false
}

// InlineBoundArguments replaces an output alias inside a bound function by what
// it stands for, since DuckDB would prefer a column of that name:
//
//	SELECT avg(x) AS x, lower_bound(x) FROM t
//	SELECT avg(x) AS x, lower_bound(avg(x)) AS "lower_bound(x)" FROM t
//
// It reports whether the query changed, which moves its positions.
func (q *Query) InlineBoundArguments(ctx context.Context, engine *duck.Engine) (bool, error) {
	serialized, err := serialize(ctx, engine, q.SQL)
	if err != nil {
		return false, err
	}
	var tree any
	decoder := json.NewDecoder(strings.NewReader(serialized))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return false, err
	}
	changed := false
	eachBoundCall(tree, nil, func(call object, items []any) { changed = inlineAlias(call, items) || changed })
	if !changed {
		return false, nil
	}
	edited, err := json.Marshal(tree)
	if err != nil {
		return false, err
	}
	rows, err := engine.Rows(ctx, "SELECT json_deserialize_sql("+duck.Text(string(edited))+")")
	if err != nil {
		return false, err
	}
	q.SQL, _ = rows[0][0].(string)
	q.tokens = tokenize(q.SQL)
	return true, nil
}

type object = map[string]any

// eachBoundCall visits the calls of bound functions in a serialized tree, each
// with the nearest select list.
func eachBoundCall(tree any, items []any, visit func(call object, items []any)) {
	switch n := tree.(type) {
	case []any:
		for _, child := range n {
			eachBoundCall(child, items, visit)
		}
	case object:
		if name, _ := n["function_name"].(string); slices.Contains(boundFunctions, strings.ToLower(name)) {
			visit(n, items)
			return
		}
		if list, ok := n["select_list"].([]any); ok {
			items = list
		}
		for _, child := range n {
			eachBoundCall(child, items, visit)
		}
	}
}

// inlineAlias edits one call in place, and reports whether it did.
func inlineAlias(call object, items []any) bool {
	arguments, _ := call["arguments"].([]any)
	if len(arguments) != 1 {
		return false
	}
	argument, _ := arguments[0].(object)
	reference, _ := argument["expression"].(object)
	path, _ := reference["column_names"].([]any)
	if len(path) != 1 {
		return false
	}
	name, _ := path[0].(string)
	var target object
	isItem := false
	for _, entry := range items {
		item, _ := entry.(object)
		isItem = isItem || item["query_location"] == call["query_location"] && item["function_name"] == call["function_name"]
		if alias, _ := item["alias"].(string); strings.EqualFold(alias, name) {
			target = maps.Clone(item)
		}
	}
	eachBoundCall(target, nil, func(object, []any) { target = nil }) // inlining it could form a loop
	if target == nil {
		return false
	}
	target["alias"], argument["expression"] = "", target
	if isItem && call["alias"] == "" {
		call["alias"] = fmt.Sprintf("%s(%s)", call["function_name"], name)
	}
	return true
}
