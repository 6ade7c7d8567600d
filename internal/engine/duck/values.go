package duck

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Values is a query for some rows of values, as an Engine gives them, in columns
// of some types. One literal parses far quicker than many.
func Values(rows [][]any, types []Type) string {
	items := make([]string, len(types))
	for i, t := range types {
		cell := fmt.Sprintf("cells[%d]", i+1)
		if t.Nested() {
			cell += "::JSON"
		}
		items[i] = fmt.Sprintf("CAST(%s AS %s) AS value%d", cell, t, i)
	}
	texts := make([][]*string, len(rows))
	for r, row := range rows {
		texts[r] = make([]*string, len(row))
		for c, value := range row {
			texts[r][c] = Castable(value)
		}
	}
	list, _ := json.Marshal(texts)
	return fmt.Sprintf(`SELECT %s FROM (SELECT unnest(from_json(%s, '[["VARCHAR"]]')) AS cells)`,
		strings.Join(items, ", "), Text(string(list)))
}

// Castable is text that DuckDB casts back to a value. It is nil for NULL.
func Castable(value any) *string {
	switch v := value.(type) {
	case nil:
		return nil
	case time.Time:
		return new(v.UTC().Format("2006-01-02 15:04:05.999999999+00"))
	case float32:
		return Castable(float64(v))
	default:
		return new(fmt.Sprint(v))
	}
}

// Show writes a value for a message.
func Show(value any) string {
	const longest = 40
	switch v := value.(type) {
	case nil:
		return "NULL"
	case string:
		if text := []rune(v); len(text) > longest {
			v = string(text[:longest-1]) + "…"
		}
		return Text(v)
	case time.Time:
		return strings.TrimSuffix(v.Format(time.DateTime), " 00:00:00")
	default:
		return fmt.Sprint(v)
	}
}
