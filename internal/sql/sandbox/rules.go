package sandbox

import (
	"context"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

var (
	// The kinds of query, of FROM item and of modifier that only read.
	nodeTypes = strings.Fields(`SELECT_NODE SET_OPERATION_NODE RECURSIVE_CTE_NODE
		BASE_TABLE JOIN SUBQUERY EMPTY EXPRESSION_LIST PIVOT SHOW_REF TABLE_FUNCTION
		ORDER_MODIFIER LIMIT_MODIFIER LIMIT_PERCENT_MODIFIER DISTINCT_MODIFIER ORDER_DEFAULT ASCENDING DESCENDING`)
	expressionClasses = strings.Fields(`BETWEEN CASE CAST COLLATE COLUMN_REF COMPARISON CONJUNCTION CONSTANT FUNCTION LAMBDA
		LAMBDA_REF OPERATOR PARAMETER POSITIONAL_REFERENCE STAR SUBQUERY TYPE WINDOW`)
	// The table functions that make rows from their arguments alone.
	tableFunctions = strings.Fields("range generate_series unnest json_each json_tree")
)

// rules is what an engine's own catalog says is unsafe.
type rules struct {
	// functions has the scalar functions that reach outside the query. One is false if
	// a macro of the engine's owner hides it, which a qualified call would get round.
	functions map[string]bool
	// views are DuckDB's views of its own state that need no qualifier.
	views map[string]bool
}

// unsafeSQL finds the functions that have effects, show the engine's state, bind SQL
// given as text or trust their input, and the macros built on these. It adds those that
// build a tree as deep as a text asks, since DuckDB's stack would overflow on it.
const unsafeSQL = `
	SELECT 'function', lower(function_name), bool_and(internal) FROM duckdb_functions()
	WHERE function_type IN ('scalar', 'macro')
	GROUP BY 2 HAVING bool_or(internal AND (
		(has_side_effects OR stability = 'VOLATILE')
			AND function_name NOT IN ('random', 'uuid', 'uuidv4', 'uuidv7', 'gen_random_uuid', 'error')
		OR function_name IN ('current_setting', 'getvariable', 'getenv',
			'json_serialize_plan', 'json_deserialize_sql', 'variant_bytes_to_variant',
			'finalize', 'combine', 'to_aggregate_state', 'index_key', 'json_serialize_sql', 'json_set', 'json_insert', 'make_type')
		OR starts_with(function_name, '__')
		OR regexp_matches(macro_definition, 'duckdb_|pragma_|sleep|current_setting|current_query')))
	UNION ALL SELECT 'view', view_name, true FROM duckdb_views() WHERE internal AND schema_name <> 'information_schema'`

func loadRules(ctx context.Context, engine *duck.Engine) (*rules, error) {
	rows, err := engine.Rows(ctx, unsafeSQL)
	r := &rules{map[string]bool{}, map[string]bool{}}
	for _, row := range rows {
		if name, _ := row[1].(string); row[0] == "view" {
			r.views[name] = true
		} else {
			r.functions[name] = row[2] == true
		}
	}
	return r, err
}
