package syntax

import (
	"slices"
	"strings"
)

// This file finds the parts of text that is being edited, and so may be wrong or unfinished.

// A Phrase is a run of tokens: a statement, a clause, or an option of one.
type Phrase []Token

// Span gives the phrase's bytes in the text, from its first token to its last.
func (p Phrase) Span() (start, end int) { return p[0].start, p[len(p)-1].end() }

// Starts reports whether the phrase opens with some words.
func (p Phrase) Starts(words ...string) bool {
	return len(p) >= len(words) && slices.EqualFunc(p[:len(words)], words, func(t Token, word string) bool { return t.is(word) })
}

// Has reports whether some words come in a row, outside all brackets.
func (p Phrase) Has(words ...string) bool {
	for i, t := range p {
		if t.depth == 0 && p[i:].Starts(words...) {
			return true
		}
	}
	return false
}

// Split cuts a clause, or several, before each later token that opens a part. A name that follows ON, OF or IN opens none.
func (p Phrase) Split(opens func(rest Phrase) bool) (parts []Phrase) {
	from := 0
	for i := 1; i <= len(p); i++ {
		if i == len(p) || p[i].depth == 0 && !p[i-1].is("on", "of", "in") && opens(p[i:]) && (i > from+1 || !p[from].is("error")) {
			parts = append(parts, p[from:i])
			from = i
		}
	}
	return parts
}

// StatementAt finds the statement of a script that a cursor is in, without its semicolon. Between two
// statements that is the one before, up to the end of its line, and else the next. It gives the bytes
// from the end of the one before, so that a comment stays with the statement under it.
func StatementAt(script string, cursor int) (start, end int) {
	for rest := script; ; {
		statement, after, found := Cut(rest)
		from, next := len(script)-len(rest), len(script)-len(after)
		if !Blank(statement) {
			start, end = from, from+len(statement)
			if line, _, _ := strings.Cut(after, "\n"); cursor <= next || Blank(line) && cursor <= next+len(line) {
				return start, end
			}
		}
		if !found {
			return start, end
		}
		rest = after
	}
}

// Outline divides one statement into its query and its clauses.
func Outline(statement string) (query Phrase, clauses []Phrase) {
	text, _, _ := Cut(statement)
	c := &cursor{tokens: tokenize(text)}
	if c.done() {
		return nil, nil
	}
	c.skipQuery()
	tokens := Phrase(exported(c.tokens))
	return tokens[:c.at], tokens[c.at:].Split(func(rest Phrase) bool {
		return rest.Starts("error", "within") || rest.Starts("at", "confidence") || rest.Starts("ignore", "groups") ||
			rest[0].is("within", "preserve", "exact")
	})
}

// Has reports whether some words come in a row in the query, outside all brackets.
func (q *Query) Has(words ...string) bool { return Phrase(q.Tokens()).Has(words...) }

// Uncut is the query's SQL without what drops some of its groups and changes no other: its LIMIT
// and its QUALIFY, and its HAVING unless a window looks at the groups that pass.
func (q *Query) Uncut() string {
	windowed := slices.ContainsFunc(q.tokens, func(t token) bool { return t.is("over") })
	sql, cutting := []byte(q.SQL), false
	for _, t := range q.tokens {
		if t.depth == 0 && t.is("having", "window", "qualify", "order", "limit", "offset", "fetch", "union", "except", "intersect") {
			cutting = t.is("qualify", "limit", "offset", "fetch") || t.is("having") && !windowed
		}
		if cutting {
			copy(sql[t.start:], strings.Repeat(" ", len(t.text)))
		}
	}
	return string(sql)
}

// TablePlace gives the offset at which the query names a table, or -1.
func (q *Query) TablePlace(name string) int {
	place := -1
	for i, t := range q.tokens {
		if !strings.EqualFold(t.value(), name) {
			continue
		}
		if i > 0 && q.tokens[i-1].is("from", "join") {
			return t.start
		}
		place = t.start
	}
	return place
}
