package syntax

import "strings"

// These lists follow DuckDB's function catalog, which takes 30 ms to read. A
// test keeps them in step with it.
var (
	aggregates = set(`any_value approx_count_distinct approx_quantile approx_top_k arbitrary arg_max arg_max_null
		arg_max_nulls_last arg_min arg_min_null arg_min_nulls_last argmax argmin array_agg avg bit_and bit_or bit_xor
		bitstring_agg bool_and bool_or combine_aggr corr count count_if count_star countif covar_pop covar_samp
		decimal_average entropy favg first fsum geomean geometric_mean group_concat histogram histogram_exact
		json_group_array json_group_object json_group_structure kahan_sum kurtosis kurtosis_pop last list listagg lttb mad
		max max_by mean median min min_by mode product quantile quantile_cont quantile_disc regr_avgx regr_avgy regr_count
		regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy reservoir_quantile sem skewness stddev stddev_pop
		stddev_samp string_agg sum sum_no_overflow sumkahan var_pop var_samp variance variant_group_array
		variant_group_object wavg weighted_avg`)

	// sequential aggregates depend on the order of their rows.
	sequential = set(`any_value arbitrary array_agg first group_concat json_group_array json_group_object last list listagg
		mode string_agg variant_group_array variant_group_object`)

	// zoning functions can make a time with a zone from arguments that have none.
	zoning = set(`make_timestamptz strptime timezone to_timestamp try_strptime uuid_extract_timestamp`)

	// packers make structs, with a field for each argument from the one given.
	packers = map[string]int{"struct_pack": 0, "union_value": 0, "struct_insert": 1, "struct_update": 1}

	// Clocks hold still during a query and move between queries.
	clocks = set(`ago current_date current_localtime current_localtimestamp current_time current_timestamp get_current_time
		get_current_timestamp localtime localtimestamp now today transaction_timestamp`)

	// The others are not a function of one row's values: they have effects, make
	// rows, or depend on the session or on what the optimiser knows.
	irregular = set(`alias assert_true current_catalog current_connection_id current_database current_query current_query_id
		current_schema current_schemas current_setting current_transaction_id currval error gen_random_uuid
		generate_subscripts getvariable in_search_path nextval pg_sleep random regexp_split_to_table setseed setval
		sleep_ms stats txid_current unlist unnest uuid uuidv4 uuidv7 vector_type write_log`)
)

// Grouping is the function that tells which keys a grouping set leaves out.
const Grouping = "grouping"

// Groups reports whether the expression is itself a call of Grouping.
func (e *Expr) Groups() bool { return e.Op == Call && e.Name == Grouping }

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// Aggregate reports whether the expression is itself a call of an aggregate.
func (e *Expr) Aggregate() bool { return e.Op == Filtered || e.Op == Call && aggregates[e.Name] }

// Sequential reports whether the expression is itself an aggregate or a window
// function that depends on the order in which its rows arrive.
func (e *Expr) Sequential() bool {
	if e.Op != Window {
		return e.Op == Call && sequential[e.Name]
	}
	return len(e.Args[2].Args) == 0 && (!aggregates[e.Name] || sequential[e.Name] || strings.HasPrefix(e.Args[3].Name, "ROWS"))
}

// ReadsClock reports whether the expression is itself the present time, or
// depends on it as age does with one argument.
func (e *Expr) ReadsClock() bool {
	return (e.Op == Call || e.Op == Keyword) && (clocks[e.Name] || e.Name == "age" && len(e.Args) == 1)
}

// Clock returns the keyword, such as current_date, that an unknown column's name spells.
func Clock(name string) (*Expr, bool) {
	name = strings.ToLower(name)
	return New(Keyword, name), clocks[name]
}
