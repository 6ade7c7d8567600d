package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// NotQuery refuses a statement of any kind but SELECT.
const NotQuery Refusal = "only queries are allowed here; that leaves out EXPLAIN ANALYZE, and PIVOT without an IN list"

// A node is an object of DuckDB's serialized tree.
type node map[string]any

func asNode(value any) node { n, _ := value.(map[string]any); return n }

func (n node) text(key string) string { s, _ := n[key].(string); return s }

func (n node) list(key string) []any { items, _ := n[key].([]any); return items }

// name splits the name of a table or function from what qualifies it.
func (n node) name() (schema, name string) {
	var path []string
	for _, part := range asNode(n["qualified_name"]).list("path") {
		path = append(path, fmt.Sprint(part))
	}
	if len(path) == 0 {
		return "", ""
	}
	return strings.Join(path[:len(path)-1], "."), path[len(path)-1]
}

func (c *Checker) inspect(ctx context.Context, sql string) ([]Table, error) {
	rows, err := c.engine.Rows(ctx, "SELECT json_serialize_sql("+duck.Text(sql)+", skip_null := true)")
	if err != nil {
		return nil, err
	}
	serialized, _ := rows[0][0].(string)
	var tree node
	switch err := json.Unmarshal([]byte(serialized), &tree); {
	case err != nil:
		return nil, Refusal("the query cannot be checked: " + err.Error())
	case tree.text("error_type") == "parser":
		offset, err := strconv.Atoi(tree.text("position"))
		if err != nil {
			offset = -1
		}
		return nil, &duck.Error{Kind: "Parser", Message: tree.text("error_message"), Offset: offset}
	case len(tree.list("statements")) != 1:
		return nil, NotQuery
	}
	w := walker{rules: c.rules}
	w.walk(tree.list("statements")[0], nil)
	return w.tables, w.refusal
}

// A walker visits every object of a tree, wherever it hangs.
type walker struct {
	*rules
	tables  []Table
	refusal error
}

func (w *walker) refuse(format string, args ...any) {
	if w.refusal == nil {
		w.refusal = Refusal(fmt.Sprintf(format, args...) + " is not allowed here; a query may only read the tables")
	}
}

// walk checks a subtree, in which scope has the names that WITH defines.
func (w *walker) walk(tree any, scope []string) {
	if items, isList := tree.([]any); isList {
		for _, item := range items {
			w.walk(item, scope)
		}
		return
	}
	n := asNode(tree)
	w.check(n, scope)
	for _, entry := range asNode(n["cte_map"]).list("map") {
		w.walk(entry, scope)
		scope = w.define(scope, asNode(entry).text("key"))
	}
	for _, key := range slices.Sorted(maps.Keys(n)) {
		switch {
		case key == "cte_map":
		case key == "right" && n.text("type") == "RECURSIVE_CTE_NODE":
			w.walk(n[key], w.define(scope, n.text("cte_name")))
		default:
			w.walk(n[key], scope)
		}
	}
}

// define adds a name to a scope. A planner may run a subquery without its WITH, so
// the name must not mean a file or one of DuckDB's views on its own.
func (w *walker) define(scope []string, name string) []string {
	if strings.ContainsAny(name, `./\:`) || w.views[strings.ToLower(name)] {
		w.refuse("the name %q for a WITH query", name)
	}
	return append(slices.Clip(scope), name)
}

func (w *walker) check(n node, scope []string) {
	schema, name := n.name()
	switch class, kind := n.text("class"), n.text("type"); {
	case class != "" && !slices.Contains(expressionClasses, class):
		w.refuse("an expression of the kind %s", class)
	case class == "FUNCTION" || class == "WINDOW":
		if exposed, unsafe := w.functions[strings.ToLower(name)]; name == "" || unsafe && (exposed || schema != "") {
			w.refuse("the function %s", name)
		}
	case class == "TYPE" && strings.EqualFold(name, "variant"): // it nests without limit, and so overflows the stack
		w.refuse("a cast to VARIANT")
	case class != "" || kind == "":
	case !slices.Contains(nodeTypes, kind):
		w.refuse("%s", strings.TrimSuffix(kind, "_QUERY_NODE"))
	case kind == "SHOW_REF" && (n["query"] == nil || name != ""):
		w.refuse("this kind of SHOW")
	case kind == "TABLE_FUNCTION":
		if _, name := asNode(n["function"]).name(); !slices.Contains(tableFunctions, strings.ToLower(name)) {
			w.refuse("the table function %s", name)
		}
	case kind == "BASE_TABLE":
		defined := schema == "" && slices.ContainsFunc(scope, func(other string) bool { return catalog.SameName(other, name) })
		if table := (Table{schema, name}); !defined && !slices.Contains(w.tables, table) {
			w.tables = append(w.tables, table)
		}
	}
}
