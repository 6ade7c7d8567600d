package expand

import (
	"errors"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A source is a query, or the body of a definition in one use of it.
type source struct {
	*expansion
	*outline
	sql    string
	tokens []syntax.Token
	scope  Scope
	// hidden has the names that a WITH defines around a view, which the view must not see.
	hidden []string
	// arguments has what stands for each parameter of a macro, by its name in lower case.
	arguments map[string]argument
}

// A replacement is the new text of the tokens from first to last.
type replacement struct {
	first, last int
	text        string
}

func (s *source) at(i int) syntax.Token { return at(s.tokens, i) }

// span gives the bytes of the tokens from first to last.
func (s *source) span(first, last int) (start, end int) {
	start, _ = s.tokens[first].Span()
	_, end = s.tokens[last].Span()
	return start, end
}

// edits writes out the tokens from one number up to another.
func (s *source) edits(from, to int) (edits []syntax.Edit, err error) {
	added, lastEdited := 0, -1
	for i := from; i < to; i++ {
		r, err := s.replace(i, to)
		if err != nil {
			return nil, err
		}
		if r != nil {
			start, end := s.span(r.first, r.last)
			edits = append(edits, syntax.Edit{Start: start, End: end, Text: r.text})
			added += len(r.text)
			s.made += len(r.text)
			i, lastEdited = r.last, r.last
		}
		if added > syntax.MaxStatementBytes || s.made > syntax.MaxSpelledBytes {
			return nil, errTooLong
		}
		if first, endsItem := s.items[i]; endsItem && first >= from && first <= lastEdited {
			name, err := s.nameOf(first, i)
			if err != nil {
				return nil, err
			}
			if _, end := s.span(i, i); name != "" {
				edits = append(edits, syntax.Edit{Start: end, End: end, Text: " AS " + duck.Name(name) + " "})
			}
		}
	}
	return edits, nil
}

var errTooLong = syntax.Limit("with its views and macros written out, " + syntax.ErrTooLong.Error())

// written gives the tokens from one number up to another, written out.
func (s *source) written(from, to int) (string, error) {
	edits, err := s.edits(from, to)
	if err != nil {
		return "", err
	}
	start, end := s.span(from, to-1)
	for i := range edits {
		edits[i].Start -= start
		edits[i].End -= start
	}
	return syntax.Edited(s.sql[start:end], edits).Text, nil
}

// body writes out all of a form, in brackets.
func (s *source) body(form *syntax.Form) (string, error) {
	if !form.Table {
		return s.written(len(syntax.Tokens(expressionPrefix))-1, len(s.tokens))
	}
	query, err := s.written(0, len(s.tokens))
	return "(" + query + ")", err
}

// replace gives what stands for the name that starts at a token and ends before another. It is nil if that stays.
func (s *source) replace(i, to int) (r *replacement, err error) {
	use, isSite := s.sites[i]
	switch {
	case isSite && use.last >= to: // the token is the x of x.f()
	case isSite && use.role == relation:
		r, err = s.relation(use)
	case isSite:
		r, err = s.call(use)
	}
	if r != nil || err != nil || s.arguments == nil {
		return r, s.placed(err, i)
	}
	if arg, isParameter := s.argumentAt(i); isParameter {
		return &replacement{i, i, arg.sql}, nil
	}
	return s.subquery(i)
}

// isColumn reports whether a token starts a reference to a column, which may be the x of x.f().
func (s *source) isColumn(i int) bool {
	use, isSite := s.sites[i]
	return s.columns[i] || isSite && use.role == function && !s.inOwnSchema(use)
}

// argumentAt gives what stands for a token, if that is a parameter.
func (s *source) argumentAt(i int) (arg argument, isParameter bool) {
	if s.arguments != nil && s.isColumn(i) {
		arg, isParameter = s.arguments[s.tokens[i].Name()]
	}
	return arg, isParameter
}

// called gives the tokens from first to last with the arguments in them, and nothing else written out.
func (s *source) called(first, last int) string {
	from, to := s.span(first, last)
	var edits []syntax.Edit
	for i := first; i <= last; i++ {
		if arg, isParameter := s.argumentAt(i); isParameter {
			start, end := s.span(i, i)
			edits = append(edits, syntax.Edit{Start: start - from, End: end - from, Text: "(" + arg.given + ")"})
		}
	}
	return syntax.Edited(s.sql[from:to], edits).Text
}

// placed puts a mistake at a token, so that one in a definition ends up where the query uses that.
func (s *source) placed(err error, i int) error {
	if failure, ok := errors.AsType[*duck.Error](err); ok {
		failure.Offset, _ = s.span(i, i)
	}
	return err
}

// nameOf gives the name that a select item has as it is written, or a blank if writing it out keeps that.
func (s *source) nameOf(first, last int) (string, error) {
	if slices.ContainsFunc(s.tokens[first:last+1], func(t syntax.Token) bool { return t.Is("columns") }) {
		return "", nil // it has a name for each column
	}
	item := s.called(first, last)
	if name, known := s.names.Get(item); known {
		return name, nil
	}
	rows, err := s.engine.Rows(s.ctx, `
		SELECT CASE WHEN item ->> 'alias' <> '' OR item ->> 'class' = 'STAR' THEN ''
			WHEN item ->> 'class' = 'COLUMN_REF' THEN item ->> '$.column_names[#-1]'
			WHEN item IS NOT NULL THEN json_deserialize_sql(tree)[length('SELECT ') + 1:] END
		FROM (SELECT tree, json_extract(tree, '$.statements[0].node.select_list[0]') AS item
			FROM (SELECT json_serialize_sql(`+duck.Text("SELECT "+item)+`) AS tree))`)
	if err != nil {
		return "", err
	}
	name, _ := rows[0][0].(string)
	s.names.Add(item, name)
	return name, nil
}
