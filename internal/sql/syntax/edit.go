package syntax

import "strings"

// An Edit puts Text in the place of the bytes from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

// Edited is text with some edits, which are in order and apart. Restore puts a position within an edit at its start.
func Edited(text string, edits []Edit) *Bound {
	var edited strings.Builder
	bound, done := &Bound{}, 0
	for _, e := range edits {
		edited.WriteString(text[done:e.Start])
		from := token{start: e.Start, text: text[e.Start:e.End]}
		bound.moves = append(bound.moves, move{edited.Len(), edited.Len() + len(e.Text), from})
		edited.WriteString(e.Text)
		done = e.End
	}
	bound.Text = edited.String() + text[done:]
	return bound
}

// Edited is the query with some edits to its SQL. text is the statement that it was read from.
func (q *Query) Edited(text string, edits []Edit) (*Query, *Bound, error) {
	bound := Edited(q.SQL+text[min(len(q.SQL), len(text)):], edits)
	statement, err := Read(bound.Text)
	if err != nil {
		return nil, nil, bound.Restore(err)
	}
	edited, ok := statement.(*Query)
	if !ok {
		return nil, nil, errorAt(-1, "%s", ReadOnly)
	}
	edited.Explain, edited.Clauses.Confidence = q.Explain, q.Clauses.Confidence // Read has taken these out of SQL
	return edited, bound, nil
}

// Tokens lists those of the query's SQL.
func (q *Query) Tokens() []Token { return exported(q.tokens) }
