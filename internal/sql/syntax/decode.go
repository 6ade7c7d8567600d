package syntax

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// exprNode is the union of DuckDB's serialized expressions.
type exprNode struct {
	Class, Type, Alias string
	Length             int      `json:"query_location_length"`
	ColumnNames        []string `json:"column_names"`
	Literal            struct{ Kind, Text string }

	Function  string `json:"function_name"`
	Schema    string
	Catalog   string
	Arguments []struct {
		Name       string
		Expression *exprNode
	}
	Filter      *exprNode
	Distinct    bool
	ExportState bool                         `json:"export_state"`
	OrderBys    struct{ Orders []orderNode } `json:"order_bys"`

	Partitions    []*exprNode
	Orders        []orderNode
	Start, End    string
	StartExpr     *exprNode  `json:"start_expr"`
	EndExpr       *exprNode  `json:"end_expr"`
	WindowFilter  *exprNode  `json:"filter_expr"`
	IgnoreNulls   bool       `json:"ignore_nulls"`
	ExcludeClause string     `json:"exclude_clause"`
	ArgOrders     []struct{} `json:"arg_orders"`

	Subquery     struct{ Node *queryNode }
	SubqueryType string `json:"subquery_type"`
	Comparison   string `json:"comparison_type"`

	Relation         string     `json:"relation_name"`
	Exclude          []string   `json:"exclude_list"`
	QualifiedExclude []struct{} `json:"qualified_exclude_list"`
	Rename           []struct{} `json:"rename_list"`
	Replace          []struct {
		Key   string
		Value *exprNode
	} `json:"replace_list"`

	Children            []*exprNode
	Left, Right, Child  *exprNode
	Input, Lower, Upper *exprNode
	LHS, Expr           *exprNode
	LambdaSyntax        string `json:"syntax_type"`
	Columns             bool

	Checks []struct {
		When *exprNode `json:"when_expr"`
		Then *exprNode `json:"then_expr"`
	} `json:"case_checks"`
	Else *exprNode `json:"else_expr"`

	TryCast  bool      `json:"try_cast"`
	TypeExpr *exprNode `json:"type_expr"`
	TypeName string    `json:"type_name"`
}

func (n *exprNode) name() string { return strings.ToLower(n.Function) }

// A decoder builds expressions, and remembers the first that it could not.
type decoder struct {
	exact      bool // the query is not for the planner
	err        error
	variables  []string // the parameters of the enclosing lambdas
	subqueries map[string]*Select
	spelled    int // the bytes of SQL in the expressions so far
}

func (d *decoder) refuse(what string) *Expr {
	if d.err == nil {
		d.err = notEstimated(what)
	}
	return Null
}

// exactOnly refuses a construct unless the query will run exactly.
func (d *decoder) exactOnly(what string) {
	if !d.exact {
		d.refuse(what)
	}
}

func (d *decoder) exprs(nodes ...*exprNode) []*Expr {
	exprs := make([]*Expr, len(nodes))
	for i, n := range nodes {
		exprs[i] = d.expr(n)
	}
	return exprs
}

var comparisons = map[string]string{
	"COMPARE_EQUAL": "=", "COMPARE_NOTEQUAL": "<>",
	"COMPARE_LESSTHAN": "<", "COMPARE_LESSTHANOREQUALTO": "<=",
	"COMPARE_GREATERTHAN": ">", "COMPARE_GREATERTHANOREQUALTO": ">=",
	"COMPARE_DISTINCT_FROM": "IS DISTINCT FROM", "COMPARE_NOT_DISTINCT_FROM": "IS NOT DISTINCT FROM",
}

func (d *decoder) expr(n *exprNode) *Expr {
	if n == nil {
		return nil
	}
	e := d.build(n)
	if e != nil {
		d.spelled += len(e.sql)
	}
	if d.spelled > MaxSpelledBytes {
		d.err = ErrTooLarge
		return Null
	}
	return e
}

func (d *decoder) build(n *exprNode) *Expr {
	if op := comparisons[n.Type]; op != "" {
		return New(Compare, op, d.exprs(n.Left, n.Right)...)
	}
	switch n.Class {
	case "COLUMN_REF":
		return d.column(n.ColumnNames)
	case "CONSTANT":
		return d.constant(n)
	case "FUNCTION":
		return d.call(n)
	case "CONJUNCTION", "OPERATOR":
		return d.operator(n)
	case "BETWEEN":
		return New(Between, "", d.exprs(n.Input, n.Lower, n.Upper)...)
	case "CASE":
		var args []*Expr
		for _, check := range n.Checks {
			args = append(args, d.expr(check.When), d.expr(check.Then))
		}
		return New(Case, "", append(args, d.expr(n.Else))...)
	case "CAST":
		if n.TryCast {
			return New(TryCast, d.typeName(n.TypeExpr), d.expr(n.Child))
		}
		return New(Cast, d.typeName(n.TypeExpr), d.expr(n.Child))
	case "LAMBDA":
		return d.lambda(n)
	case "SUBQUERY":
		return d.subquery(n)
	case "WINDOW":
		return d.window(n)
	case "STAR":
		return d.refuse("* or COLUMNS inside an expression")
	default:
		return d.refuse("a query with " + n.Class)
	}
}

func (d *decoder) column(path []string) *Expr {
	var rest []*Expr
	for _, name := range path[1:] {
		rest = append(rest, Col(name))
	}
	if slices.ContainsFunc(d.variables, func(v string) bool { return strings.EqualFold(v, path[0]) }) {
		return Fields(variable(path[0]), rest)
	}
	return New(Column, path[0], rest...)
}

// variable is a lambda's parameter, under a name that no column in its body can have.
func variable(name string) *Expr { return New(Variable, Tagged(strings.ToLower(name), "lambda")) }

// Fields takes nested fields from a struct, by the names of some columns.
func Fields(value *Expr, names []*Expr) *Expr {
	for _, name := range names {
		value = New(Index, "", value, New(String, name.Name))
	}
	return value
}

func (d *decoder) constant(n *exprNode) *Expr {
	switch n.Literal.Kind {
	case "INTEGER", "NUMERIC":
		return New(Number, strings.ReplaceAll(n.Literal.Text, "_", ""))
	case "STRING":
		return New(String, n.Literal.Text)
	case "BOOLEAN":
		return New(Keyword, n.Literal.Text)
	case "NULL_LITERAL":
		return Null
	default:
		return d.refuse("a query with a " + n.Literal.Kind + " literal")
	}
}

func (d *decoder) call(n *exprNode) *Expr {
	name, args, within := n.name(), d.arguments(n), d.orders(n.OrderBys.Orders)
	if strings.HasPrefix(name, "quantile_") && len(within) == 1 && len(args) == 1 && within[0].Expr != nil && !within[0].Descending {
		args = []*Expr{within[0].Expr, args[0]}
		within = nil // percentile_cont(φ) WITHIN GROUP (ORDER BY x)
	}
	switch fieldsFrom, packs := packers[name]; {
	case irregular[name]:
		return d.refuse("a query that calls " + name + "()")
	case n.ExportState || len(within) > 0 || n.Catalog != "" || n.Distinct && len(args) != 1:
		return d.refuse("this form of " + name + "()")
	case packs && slices.ContainsFunc(args[min(fieldsFrom, len(args)):], func(arg *Expr) bool { return arg.Op != NamedArg }):
		return d.refuse(name + "() with a field named after its column")
	case n.Distinct:
		args[0] = New(Distinct, "", args[0])
	}
	if n.Filter != nil {
		return New(Filtered, "", New(Call, name, args...), d.expr(n.Filter))
	}
	return New(Call, name, args...)
}

func (d *decoder) arguments(n *exprNode) (args []*Expr) {
	if n.Schema != "" && n.Schema != "main" {
		args = append(args, d.column([]string{n.Schema})) // x.f() is f(x)
	}
	for _, argument := range n.Arguments {
		arg := d.expr(argument.Expression)
		if argument.Name != "" {
			arg = New(NamedArg, argument.Name, arg)
		}
		args = append(args, arg)
	}
	return args
}

func (d *decoder) operator(n *exprNode) *Expr {
	args := d.exprs(n.Children...)
	switch n.Type {
	case "CONJUNCTION_AND":
		return New(And, "", args...)
	case "CONJUNCTION_OR":
		return New(Or, "", args...)
	case "OPERATOR_NOT":
		return New(Not, "", args...)
	case "OPERATOR_IS_NULL":
		return New(IsNull, "", args...)
	case "OPERATOR_IS_NOT_NULL":
		return New(Not, "", New(IsNull, "", args...))
	case "COMPARE_IN":
		return New(In, "", args...)
	case "COMPARE_NOT_IN":
		return New(Not, "", New(In, "", args...))
	case "OPERATOR_COALESCE":
		return New(Call, "coalesce", args...)
	case "GROUPING_FUNCTION":
		return New(Call, Grouping, args...)
	case "OPERATOR_TRY":
		return New(Call, "try", args...)
	case "ARRAY_CONSTRUCTOR":
		return New(Call, "list_value", args...)
	case "ARRAY_EXTRACT", "STRUCT_EXTRACT":
		return New(Index, "", args...)
	case "ARRAY_SLICE":
		for i, arg := range args[1:] {
			if arg.Op == Call && arg.Name == "list_value" && len(arg.Args) == 0 {
				args[i+1] = New(Keyword, "") // an end left out
			}
		}
		return New(Index, "", args...)
	default:
		return d.refuse("a query with " + n.Type)
	}
}

// lambda decodes "lambda x: …", and the JSON operator -> that parses like one.
func (d *decoder) lambda(n *exprNode) *Expr {
	if n.LambdaSyntax != "LAMBDA_KEYWORD" {
		if body := d.expr(n.Expr); body.Op == String || body.Op == Number {
			return New(Call, "json_extract", d.expr(n.LHS), body)
		}
		return d.refuse("a lambda written with ->")
	}
	parameters := d.expr(n.LHS).Columns()
	var args []*Expr
	for _, name := range parameters {
		args = append(args, variable(name))
	}
	outer := d.variables
	d.variables = append(slices.Clone(outer), parameters...)
	defer func() { d.variables = outer }()
	if len(args) != max(1, len(n.LHS.Arguments)) {
		return d.refuse("a lambda that reuses a parameter's name")
	}
	return New(Lambda, "", append(args, d.expr(n.Expr))...)
}

func (d *decoder) typeName(n *exprNode) string {
	if n == nil || n.Class != "TYPE" || n.Schema != "" {
		return d.refuse("a cast to this type").sql
	}
	name := strings.ToUpper(n.TypeName)
	if name == "LIST" && len(n.Children) == 1 {
		return d.typeName(n.Children[0]) + "[]"
	}
	if !duck.Type(name).Native() && name != "DECIMAL" {
		name = duck.Name(name)
	}
	if len(n.Children) == 0 {
		return name
	}
	if slices.ContainsFunc(n.Children, func(child *exprNode) bool { return child.Class != "CONSTANT" }) {
		return d.refuse("a cast to a nested type").sql
	}
	return name + "(" + Join(d.exprs(n.Children...), ",") + ")"
}
