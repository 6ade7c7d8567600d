// Package complete suggests how the word at an editor's cursor may end.
//
// It does not parse. It looks at the word, at the word before it, and at which
// tables the text mentions, since text that is being typed is seldom valid.
package complete

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A Choice is text that can replace the word.
type Choice struct {
	Text string `json:"text"`
	// About is a column's type, "table", "view", "macro", "function" or "keyword".
	About string `json:"about"`
}

var (
	lastWord    = regexp.MustCompile(`[\pL\pN_]*$`)
	firstWord   = regexp.MustCompile(`^[\pL\pN_]*`)
	beforeTable = regexp.MustCompile(`(?i)(^|\s)(from|join|describe|summarize|\\d)\s+$`)
	beforeMax   = regexp.MustCompile(`(?i)(%|\spercent)\s*of\s+$`)
)

// wordAt gives the word or the open quoted name that some text ends in. In a string or a comment, it is no name.
func wordAt(before string) (word string, isName bool) {
	// One letter more joins the word, or else shows what the text is inside of.
	tokens := syntax.Tokens(before + "x")
	if len(tokens) == 0 {
		return lastWord.FindString(before), false
	}
	start, end := tokens[len(tokens)-1].Span()
	if end > len(before) && strings.HasPrefix(before[start:], `"`) {
		return before[start:], true
	}
	return lastWord.FindString(before), end > len(before) && tokens[len(tokens)-1].Name() != ""
}

// Rest gives the part of At's word that is after the cursor. That of a quoted name runs to its closing
// quote, if it has one on the line: it has none if the quotes that follow pair up among themselves.
func Rest(word, after string) string {
	line, _, _ := strings.Cut(after, "\n")
	if strings.HasPrefix(word, `"`) && strings.Count(line, `"`)%2 == 1 {
		_, end := syntax.Tokens(`"x` + line)[0].Span()
		return line[:end-len(`"x`)]
	}
	return firstWord.FindString(after)
}

// At gives the word that ends at the cursor, and what may replace it: tables after
// FROM, and elsewhere the columns of the tables mentioned, then Ballpark's words.
// Views are offered as tables are, and macros where they belong.
func At(before, after string, tables []ballpark.Table, definitions ...ballpark.Definition) (word string, choices []Choice) {
	word, isName := wordAt(before)
	if !isName {
		return word, nil
	}
	lead, typed := strings.TrimSuffix(before, word), strings.ToLower(strings.TrimPrefix(word, `"`))
	offer := func(name, text, about string) {
		// A name with a control character cannot be typed, and must not reach a terminal.
		if strings.HasPrefix(strings.ToLower(name), typed) && render.Printable(name) == name &&
			!slices.ContainsFunc(choices, func(c Choice) bool { return c.Text == text }) {
			choices = append(choices, Choice{text, about})
		}
	}

	offerDefinitions := func(inFrom bool) {
		for _, d := range definitions {
			if d.Table == inFrom && d.Signature == "" {
				offer(d.Name, Name(d.Name), "view")
			} else if d.Table == inFrom {
				offer(d.Name, Name(d.Name)+"(", "macro")
			}
		}
	}

	if beforeTable.MatchString(lead) {
		for _, table := range tables {
			offer(table.Name, Name(table.Name), "table")
		}
		offerDefinitions(true)
		return word, choices
	}
	for _, d := range definitions {
		if d.Columns != nil {
			tables = append(slices.Clip(tables), ballpark.Table{Name: d.Name, Columns: d.Columns})
		}
	}
	for _, table := range mentioned(tables, strings.ToLower(before+after)) {
		for _, column := range table.Columns {
			offer(column.Name, Name(column.Name), column.Type)
		}
	}
	if word == "" || word[0] == '"' || strings.HasSuffix(lead, ".") {
		return word, choices
	}
	keywords := []string{"MAX"} // which anywhere else is a function
	if !beforeMax.MatchString(lead) {
		keywords = Keywords
		offerDefinitions(false)
		for _, function := range functions {
			offer(function, function+"(", "function")
		}
	}
	for _, keyword := range keywords {
		if word == typed {
			keyword = strings.ToLower(keyword)
		}
		offer(keyword, keyword, "keyword")
	}
	return word, choices
}

// mentioned is the tables that lower-case text names, or all if it names none.
func mentioned(tables []ballpark.Table, text string) []ballpark.Table {
	named := slices.DeleteFunc(slices.Clone(tables), func(table ballpark.Table) bool {
		return !regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToLower(table.Name)) + `(\W|$)`).MatchString(text)
	})
	if len(named) == 0 {
		return tables
	}
	return named
}

// Common is the longest start that all of the choices share.
func Common(choices []Choice) string {
	var shared []rune
	for i, choice := range choices {
		text, n := []rune(choice.Text), 0
		if i == 0 {
			shared = text
		}
		for n < min(len(shared), len(text)) && shared[n] == text[n] {
			n++
		}
		shared = shared[:n]
	}
	return string(shared)
}
