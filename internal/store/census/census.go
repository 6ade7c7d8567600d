// Package census says which groups a query can have, and how large they are.
//
// A sample cannot show that a group does not exist, so every grouped estimate
// starts from a census: the exact number of rows for each value of some keys.
// A census serves a query when the query's keys are functions of its own. The
// query's conditions are applied to it where they can be, and dropped where they
// cannot, so it lists every true group and perhaps some that the filter empties.
//
// Reading a census is one more scan, of a small file whose rows have weights.
package census

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

const (
	// MaxBundles is the most parts into which a census splits a table's files.
	MaxBundles = 8
	// JointValues is the most combinations of some columns that are worth one census, if a smaller would do.
	JointValues = 1 << 14
	// MaxValues is the most rows that a census may have for each bundle.
	MaxValues = 1 << 18
)

// The names of the stored columns.
func keyName(i int) string  { return fmt.Sprint("key", i) }
func loName(i int) string   { return fmt.Sprint("least", i) }
func hiName(i int) string   { return fmt.Sprint("greatest", i) }
func fullName(i int) string { return fmt.Sprint("never_null", i) }

// stored is the type that keeps values of t through a Parquet file.
func stored(t duck.Type) duck.Type {
	if t == "HUGEINT" || t == "UHUGEINT" || t == "TIMESTAMP_S" || t == "TIMESTAMP_MS" {
		return duck.Varchar
	}
	return t
}

// Count is a query that takes a census of a relation whose FileColumn names bundles.
func Count(c *catalog.Census, relation string) string {
	keys := make([]string, len(c.Keys))
	for i, key := range c.Keys {
		keys[i] = fmt.Sprintf("CAST(%s AS %s)", key.Name, stored(key.Type))
	}
	return query(c, relation, keys, "count(*)", func(i int) (lo, hi, full string) {
		name := duck.Name(c.Spans[i].Name)
		return name, name, name + " IS NOT NULL"
	})
}

// Merge is a query that adds up the rows of a census that have the same keys and bundle.
func Merge(c *catalog.Census, relation string) string {
	keys := make([]string, len(c.Keys))
	for i := range keys {
		keys[i] = keyName(i)
	}
	return query(c, relation, keys, "sum("+duck.Name(catalog.CountColumn)+")::BIGINT", func(i int) (lo, hi, full string) {
		return loName(i), hiName(i), fullName(i)
	})
}

// Combine is a query for every combination of the rows of some censuses, each taken
// of its relation. Between them they have the columns of c, and the first gives the counts and bundles.
// Each product is cut off past most rows, since an engine would otherwise build it whole.
func Combine(c *catalog.Census, parts []*catalog.Census, relations []string, most int64) (product string) {
	for n, part := range parts {
		items := []string{fmt.Sprintf("1 AS part%d", n)}
		for i, key := range part.Keys {
			items = append(items, keyName(i)+" AS "+keyName(slices.Index(c.Keys, key)))
		}
		for i, span := range part.Spans {
			for _, name := range []func(int) string{loName, hiName, fullName} {
				items = append(items, name(i)+" AS "+name(slices.Index(c.Spans, span)))
			}
		}
		if n == 0 {
			items = append(items, duck.Name(catalog.CountColumn), duck.Name(catalog.FileColumn))
		}
		if side := fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(items, ", "), Count(part, relations[n])); n == 0 {
			product = side
		} else {
			product = fmt.Sprintf("SELECT * FROM (%s) AS earlier, (%s) AS side LIMIT %d", product, side, most+1)
		}
	}
	all, _ := columns(c)
	return fmt.Sprintf("SELECT %s FROM (%s)", syntax.Join(syntax.Cols(all), ", "), product)
}

func query(c *catalog.Census, relation string, keys []string, count string, span func(i int) (lo, hi, full string)) string {
	file := duck.Name(catalog.FileColumn)
	var items []string
	groups := []string{file}
	for i, key := range keys {
		items = append(items, key+" AS "+keyName(i))
		groups = append(groups, fmt.Sprint(i+1))
	}
	for i := range c.Spans {
		lo, hi, full := span(i)
		items = append(items, fmt.Sprintf("min(%s) AS %s, max(%s) AS %s, bool_and(%s) AS %s", lo, loName(i), hi, hiName(i), full, fullName(i)))
		if c.Quarters {
			// Counting from long before any real time makes // round down. The infinities are their own quarters.
			groups = append(groups, fmt.Sprintf("(epoch_us(%[1]s) + 900000000000000000) // 900000000, CASE WHEN isinf(%[1]s) THEN %[1]s END", lo))
		}
	}
	items = append(items, count+" AS "+duck.Name(catalog.CountColumn), file)
	return fmt.Sprintf("SELECT %s FROM %s GROUP BY %s", strings.Join(items, ", "), relation, strings.Join(groups, ", "))
}

// Of makes the census of some columns.
func Of(table []duck.Column, names []string) *catalog.Census {
	c := &catalog.Census{}
	for _, name := range names {
		column, _ := catalog.FindColumn(table, name)
		c.Keys = append(c.Keys, duck.Column{Name: duck.Name(column.Name), Type: column.Type})
	}
	return c
}

// Project is a select list that gives some columns of the table from a census's
// file. It fails unless they are all among its keys.
func Project(c *catalog.Census, names []string) (items string, ok bool) {
	list := make([]string, len(names))
	for n, name := range names {
		i := slices.IndexFunc(c.Keys, func(key duck.Column) bool { return key.Name == duck.Name(name) })
		if i < 0 {
			return "", false
		}
		list[n] = fmt.Sprintf("%s::%s AS %s", keyName(i), c.Keys[i].Type, duck.Name(name))
	}
	return strings.Join(list, ", "), true
}

// columns lists the columns of a census's file, and marks its keys as having few values.
func columns(c *catalog.Census) (all []duck.Column, distinct map[string]int64) {
	distinct = map[string]int64{}
	for i, key := range c.Keys {
		all = append(all, duck.Column{Name: keyName(i), Type: stored(key.Type)})
		distinct[keyName(i)] = c.Rows
	}
	for i, span := range c.Spans {
		all = append(all, duck.Column{Name: loName(i), Type: span.Type}, duck.Column{Name: hiName(i), Type: span.Type}, duck.Column{Name: fullName(i), Type: duck.Boolean})
	}
	return append(all, duck.Column{Name: catalog.CountColumn, Type: duck.BigInt}, duck.Column{Name: catalog.FileColumn, Type: "INTEGER"}), distinct
}

// Subject describes a census uniquely.
func Subject(c *catalog.Census) string {
	var parts []string
	for _, key := range c.Keys {
		parts = append(parts, key.Name)
	}
	for _, span := range c.Spans {
		if c.Quarters {
			parts = append(parts, "quarter hours of "+duck.Name(span.Name))
		} else {
			parts = append(parts, "span of "+duck.Name(span.Name))
		}
	}
	if c.Outline {
		return "outline of " + strings.Join(parts, ", ")
	}
	return "census of " + strings.Join(parts, ", ")
}

// FewValued reports whether every column of e has few enough values to be the key of a census.
func FewValued(e *syntax.Expr, distinct map[string]int64) bool {
	return !slices.ContainsFunc(e.Columns(), func(name string) bool { return distinct[name] == 0 })
}

// Wanted lists the censuses that would serve some keys, best first: one that can
// apply as much of the filter as is cheap, and one of the keys alone.
func Wanted(keys []plan.Key, filter []*syntax.Expr, table []duck.Column, distinct map[string]int64) []*catalog.Census {
	add := func(list []duck.Column, column duck.Column) []duck.Column {
		if slices.Contains(list, column) {
			return list
		}
		return append(slices.Clip(list), column)
	}
	addColumns := func(list []duck.Column, e *syntax.Expr) []duck.Column {
		for _, name := range e.Columns() {
			column, _ := catalog.FindColumn(table, name)
			list = add(list, duck.Column{Name: duck.Name(name), Type: column.Type})
		}
		return list
	}

	plain, combinations := &catalog.Census{}, 1.0
	for _, key := range keys {
		for _, name := range key.Expr.Columns() {
			combinations *= float64(max(1, distinct[name]))
		}
	}
	for _, key := range keys {
		if FewValued(key.Expr, distinct) && len(key.Expr.Columns()) <= 1 && combinations <= JointValues { // the column serves other expressions too
			plain.Keys = addColumns(plain.Keys, key.Expr)
		} else {
			plain.Keys = add(plain.Keys, duck.Column{Name: key.Expr.String(), Type: key.Type})
		}
	}
	fine := &catalog.Census{Keys: plain.Keys}
	for _, condition := range filter {
		subject, op, _, simple := condition.AgainstConstant()
		if simple && subject.Op == syntax.Column && op != "<>" && (op != "=" && distinct[subject.Name] > 64 || !FewValued(subject, distinct)) {
			column, _ := catalog.FindColumn(table, subject.Name)
			if column.Type.Native() && stored(column.Type) == column.Type && !slices.Contains(fine.Keys, duck.Column{Name: subject.String(), Type: column.Type}) {
				fine.Spans = add(fine.Spans, column)
			}
		} else if FewValued(condition, distinct) {
			fine.Keys = addColumns(fine.Keys, condition)
		}
	}

	wanted := []*catalog.Census{fine, {Keys: plain.Keys, Spans: fine.Spans}}
	for _, c := range wanted {
		byName := func(a, b duck.Column) int { return strings.Compare(a.Name, b.Name) }
		c.Keys = slices.SortedFunc(slices.Values(c.Keys), byName)
		c.Spans = slices.SortedFunc(slices.Values(c.Spans), byName)
	}
	return slices.CompactFunc(wanted, func(a, b *catalog.Census) bool { return Subject(a) == Subject(b) })
}
