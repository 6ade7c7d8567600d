package syntax

import (
	"fmt"
	"slices"
)

// queryNode is the part of DuckDB's serialized query that Parse reads.
type queryNode struct {
	Type      string
	Modifiers []struct {
		Type          string
		Orders        []orderNode
		Limit, Offset *exprNode
		LimitType     string      `json:"limit_type"`
		On            []*exprNode `json:"distinct_on_targets"`
	}
	CTEs struct {
		Map []struct {
			Key   string
			Value struct {
				Aliases []string
				Query   *queryNode `json:"query_node"`
			}
		}
	} `json:"cte_map"`

	Operator string `json:"setop_type"`
	All      bool   `json:"setop_all"`
	Children []*queryNode

	SelectList []*exprNode `json:"select_list"`
	From       *fromNode   `json:"from_table"`
	Where      *exprNode   `json:"where_clause"`
	Groups     []*exprNode `json:"group_expressions"`
	GroupSets  [][]int     `json:"group_sets"`
	Handling   string      `json:"aggregate_handling"`
	Having     *exprNode
	Qualify    *exprNode
	Sample     *struct{}
}

type fromNode struct {
	Type, Alias   string
	Sample        *struct{}
	Table         string    `json:"table_name"`
	Schema        string    `json:"schema_name"`
	Catalog       string    `json:"catalog_name"`
	ColumnAliases []string  `json:"column_name_alias"`
	At            *struct{} `json:"at_clause"`
	Subquery      struct{ Node *queryNode }
	Show          string `json:"show_type"`
	Function      struct {
		Name string `json:"function_name"`
	}
	Values [][]*exprNode

	Left, Right *fromNode
	Condition   *exprNode
	Join        string   `json:"join_type"`
	Pairing     string   `json:"ref_type"`
	Using       []string `json:"using_columns"`
}

type orderNode struct {
	Type       string
	NullOrder  string `json:"null_order"`
	Expression *exprNode
}

func (d *decoder) query(n *queryNode) *Select {
	s := &Select{}
	switch {
	case n == nil || n.Type != "SELECT_NODE" && n.Type != "SET_OPERATION_NODE":
		d.refuse("a recursive query")
		return s
	case n.Type == "SELECT_NODE":
		d.selection(n, s)
	case !slices.Contains([]string{"UNION", "EXCEPT", "INTERSECT"}, n.Operator):
		d.refuse("UNION BY NAME")
	default:
		s.Operator = n.Operator
		if n.All {
			s.Operator += " ALL"
		}
		for _, child := range n.Children {
			s.Branches = append(s.Branches, d.query(child))
		}
	}
	for _, entry := range n.CTEs.Map {
		s.With = append(s.With, Named{Alias: entry.Key, Columns: entry.Value.Aliases, Query: d.query(entry.Value.Query)})
	}
	for _, modifier := range n.Modifiers {
		switch {
		case s.Limit != nil || s.Offset != nil:
			d.refuse("a second ORDER BY or LIMIT after a LIMIT")
		case modifier.Type == "ORDER_MODIFIER":
			s.OrderBy = d.orders(modifier.Orders)
		case modifier.Type == "LIMIT_MODIFIER" && modifier.LimitType == "ROW_COUNT":
			s.Limit, s.Offset = d.expr(modifier.Limit), d.expr(modifier.Offset)
		case modifier.Type != "DISTINCT_MODIFIER":
			d.refuse("a percentage LIMIT")
		case len(modifier.On) > 0:
			d.exactOnly("DISTINCT ON")
			s.DistinctOn = d.exprs(modifier.On...)
		default:
			s.Distinct = true
		}
	}
	return s
}

const ownSample = "a query that takes its own sample"

func (d *decoder) selection(n *queryNode, s *Select) {
	switch {
	case n.Sample != nil:
		d.refuse(ownSample)
	case len(n.GroupSets) > 1:
		s.Sets = n.GroupSets
	case len(n.GroupSets) == 1 && len(n.Groups) == 0:
		d.refuse("GROUP BY ()")
	}
	s.From, s.Where, s.GroupBy, s.GroupByAll = d.from(n.From), d.expr(n.Where), d.exprs(n.Groups...), n.Handling == "FORCE_AGGREGATES"
	s.Having, s.Qualify = d.expr(n.Having), d.expr(n.Qualify)
	for _, item := range n.SelectList {
		if item.Class == "STAR" {
			s.Items = append(s.Items, d.star(item))
		} else {
			s.Items = append(s.Items, Item{Expr: d.expr(item), Alias: item.Alias})
		}
	}
}

func (d *decoder) star(n *exprNode) (star Item) {
	if n.Columns || len(n.Rename)+len(n.QualifiedExclude) > 0 {
		return Item{Expr: d.refuse("COLUMNS or RENAME")}
	}
	for _, entry := range n.Replace {
		d.exactOnly("* REPLACE")
		star.Replace = append(star.Replace, Item{Expr: d.expr(entry.Value), Alias: entry.Key})
	}
	var excluded []*Expr
	for _, name := range n.Exclude {
		excluded = append(excluded, Col(name))
	}
	star.Expr = New(Star, n.Relation, excluded...)
	return star
}

func (d *decoder) from(n *fromNode) *From {
	from := &From{Named: Named{Alias: n.Alias, Columns: n.ColumnAliases}}
	switch {
	case n.Sample != nil:
		d.refuse(ownSample)
	case n.Type == "EMPTY":
		return nil
	case n.Type == "SUBQUERY":
		from.Query = d.query(n.Subquery.Node)
	case n.Type == "EXPRESSION_LIST":
		from.Query = d.values(n.Values)
	case n.Type == "BASE_TABLE" && n.At == nil && (n.Catalog == "" || n.Catalog == "memory") && (n.Schema == "" || n.Schema == "main"):
		from.Table, from.Qualified = n.Table, n.Schema != ""
	case n.Type == "SHOW_REF" && n.Show == "SUMMARY":
		d.refuse("SUMMARIZE")
	case n.Type == "SHOW_REF":
		d.refuse("DESCRIBE or SHOW")
	case n.Type == "TABLE_FUNCTION":
		d.refuse("the table function " + n.Function.Name + "()")
	case n.Type == "PIVOT":
		d.refuse("PIVOT or UNPIVOT")
	case n.Type != "JOIN":
		d.refuse("a FROM that is not one of its tables")
	case !slices.Contains([]string{"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}, n.Join):
		d.refuse("a " + n.Join + " join")
	case !slices.Contains([]string{"REGULAR", "CROSS", "NATURAL"}, n.Pairing) || n.Alias != "":
		d.refuse("this kind of join")
	default:
		if n.Join == "FULL" {
			d.exactOnly("a FULL join")
		}
		from.Join, from.Left, from.Right = n.Join, d.from(n.Left), d.from(n.Right)
		from.On, from.Using, from.Natural = d.expr(n.Condition), n.Using, n.Pairing == "NATURAL"
	}
	return from
}

// values spells VALUES as a UNION ALL of its rows.
func (d *decoder) values(rows [][]*exprNode) *Select {
	s, texts := &Select{Operator: UnionAll}, map[int]bool{}
	for _, row := range rows {
		branch := &Select{}
		for i, value := range d.exprs(row...) {
			// Here a text takes the type of the other values, and in a union they would take its.
			if text, known := texts[i]; !value.Equal(Null) {
				texts[i] = value.Op == String
				if known && text != texts[i] {
					d.refuse("VALUES with both text and other expressions in a column")
				}
			}
			branch.Items = append(branch.Items, Item{Expr: value, Alias: fmt.Sprint("col", i)})
		}
		s.Branches = append(s.Branches, branch)
	}
	return s
}

func (d *decoder) orders(nodes []orderNode) (orders []Order) {
	for _, n := range nodes {
		order := Order{Descending: n.Type == "DESCENDING", NullsFirst: n.NullOrder == "NULLS FIRST"}
		if all := n.Expression; len(nodes) > 1 || all.Class != "STAR" || !all.Columns || all.Expr != nil || all.Length != 0 {
			order.Expr = d.expr(n.Expression)
		}
		orders = append(orders, order)
	}
	return orders
}

func (d *decoder) subquery(n *exprNode) *Expr {
	if d.subqueries == nil {
		d.subqueries = map[string]*Select{}
	}
	query := d.query(n.Subquery.Node)
	name := fmt.Sprint(len(d.subqueries))
	d.subqueries[name] = query
	switch {
	case len(d.variables) > 0:
		return d.refuse("a subquery inside a lambda")
	case n.SubqueryType == "SCALAR":
		return New(Scalar, name)
	case n.SubqueryType == "EXISTS":
		return New(Exists, name)
	case n.SubqueryType == "ANY" && n.Comparison == "COMPARE_EQUAL":
		return New(InQuery, name, d.expr(n.Child))
	default:
		return d.refuse("ANY or ALL over a subquery")
	}
}

// frameEdges has the unit and the words of each end of a window's frame. The words of some follow an amount.
var frameEdges = map[string][2]string{
	"UNBOUNDED_PRECEDING": {"", "UNBOUNDED PRECEDING"}, "UNBOUNDED_FOLLOWING": {"", "UNBOUNDED FOLLOWING"},
	"CURRENT_ROW_ROWS": {"ROWS", "CURRENT ROW"}, "EXPR_PRECEDING_ROWS": {"ROWS", "PRECEDING"}, "EXPR_FOLLOWING_ROWS": {"ROWS", "FOLLOWING"},
	"CURRENT_ROW_RANGE": {"RANGE", "CURRENT ROW"}, "EXPR_PRECEDING_RANGE": {"RANGE", "PRECEDING"},
	"EXPR_FOLLOWING_RANGE": {"RANGE", "FOLLOWING"},
}

func (d *decoder) window(n *exprNode) *Expr {
	const irregularWindow = "this form of window function"
	if n.Distinct || len(n.ArgOrders) > 0 || n.ExcludeClause != "NO_OTHER" || n.Schema != "" {
		return d.refuse(irregularWindow)
	}
	unit, edges, ends := "ROWS", []string{n.Start, n.End}, make([]*Expr, 2)
	for i, amount := range d.exprs(n.StartExpr, n.EndExpr) {
		edge, known := frameEdges[edges[i]]
		edges[i], ends[i] = edge[1], New(Keyword, edge[1])
		if !known || amount != nil && (!amount.Constant() || amount.Any((*Expr).ReadsClock)) {
			return d.refuse(irregularWindow)
		} else if amount != nil {
			edges[i], ends[i] = amount.sql+" "+edge[1], New(Keyword, edge[1], amount)
		}
		if edge[0] != "" {
			unit = edge[0]
		}
	}
	var orders []*Expr
	for _, order := range d.orders(n.Orders) {
		if order.Expr == nil {
			return d.refuse(irregularWindow)
		}
		orders = append(orders, New(Sorted, order.Direction(), order.Expr))
	}
	parts := []*Expr{
		New(List, "", d.arguments(n)...), New(List, "PARTITION BY ", d.exprs(n.Partitions...)...),
		New(List, "ORDER BY ", orders...), New(Keyword, unit+" BETWEEN "+edges[0]+" AND "+edges[1], ends...),
	}
	switch {
	case n.WindowFilter != nil && n.IgnoreNulls:
		return d.refuse(irregularWindow)
	case n.WindowFilter != nil:
		d.exactOnly(irregularWindow)
		parts = append(parts, d.expr(n.WindowFilter))
	case n.IgnoreNulls:
		d.exactOnly(irregularWindow)
		parts = append(parts, IgnoreNulls)
	}
	return New(Window, n.name(), parts...)
}
