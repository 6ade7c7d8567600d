package ballpark

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/expand"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Definition describes a view or a macro.
type Definition struct {
	Name      string
	Temporary bool
	// SQL is the statement that makes it, without TEMP.
	SQL string
	// Signature says how a macro is called, as in net(price, tax := 0.2). It is blank for a view.
	Signature string
	// Table says that it belongs in FROM, as a view and some macros do.
	Table bool
	// Query is what a view stands for. It is blank for a macro.
	Query string
	// Columns are a view's, as its tables are now. It has none if it no longer binds.
	Columns []Column
}

// Definitions lists by name the views and the macros that the session can use.
func (s *Session) Definitions(ctx context.Context) (views, macros []Definition, err error) {
	if scope, err := s.scope(); err == nil && len(scope.Temporary)+len(scope.Stored) == 0 {
		return nil, nil, nil
	}
	err = s.gate.Do(ctx, func(ctx context.Context) error {
		views, err = s.definitions(ctx, syntax.View)
		if err == nil {
			macros, err = s.definitions(ctx, syntax.Macro)
		}
		return public(err, CodeQuery)
	})
	return views, macros, err
}

func (s *Session) definitions(ctx context.Context, kind syntax.Kind) (list []Definition, _ error) {
	scope, err := s.scope()
	if err != nil {
		return nil, err
	}
	for _, d := range slices.Concat(scope.Temporary, scope.Stored) {
		if visible, temporary := scope.Find(kind, d.Name); visible == d {
			described, allowed := s.describeDefinition(ctx, scope, d)
			described.Temporary = temporary
			// The text of one that a client may not use could name a file.
			if allowed || temporary || s.gate == nil {
				list = append(list, described)
			}
		}
	}
	slices.SortFunc(list, func(a, b Definition) int { return cmp.Compare(a.Name, b.Name) })
	return list, ctx.Err()
}

func (s *Session) describeDefinition(ctx context.Context, scope expand.Scope, d *syntax.Definition) (_ Definition, allowed bool) {
	described := Definition{Name: d.Name, SQL: d.SQL(), Table: d.Forms[0].Table}
	if d.Kind == syntax.View {
		described.Query = d.Forms[0].Body
		described.Columns, allowed, _ = s.columnsIn(ctx, scope, trial(d, d.Forms[0]))
		return described, allowed
	}
	described.Signature = expand.Signatures(d)
	refused := func(form syntax.Form) bool {
		_, admitted, _ := s.columnsIn(ctx, scope, trial(d, form))
		return !admitted
	}
	return described, s.gate == nil || !slices.ContainsFunc(d.Forms, refused)
}

func (s *Session) showDefinitions(ctx context.Context, kind syntax.Kind) (*Answer, error) {
	list, err := s.definitions(ctx, kind)
	var rows [][]any
	for _, d := range list {
		rows = append(rows, []any{d.Name, d.Temporary, d.SQL})
	}
	text := string(duck.Varchar)
	return exactAnswer([]Column{{"name", text}, {"temporary", string(duck.Boolean)}, {"sql", text}}, rows), err
}

// showTables lists the views among the tables, with NULL for what only a table has.
func (s *Session) showTables(ctx context.Context) (*Answer, error) {
	tables, err := s.db.Tables()
	if err != nil {
		return nil, err
	}
	views, err := s.definitions(ctx, syntax.View)
	if err != nil {
		return nil, err
	}
	columns := []Column{{"name", string(duck.Varchar)}}
	for _, name := range []string{"rows", "columns", "files", "bytes", "sample_rows", "sample_bytes"} {
		columns = append(columns, Column{name, string(duck.BigInt)})
	}
	rows := make([][]any, 0, len(tables)+len(views))
	for _, t := range tables {
		rows = append(rows, []any{t.Name, t.Rows, int64(len(t.Columns)), int64(t.Files), t.Bytes, t.SampleRows, t.SampleBytes})
	}
	for _, v := range views {
		rows = append(rows, []any{v.Name, nil, int64(len(v.Columns)), nil, nil, nil, nil})
	}
	slices.SortStableFunc(rows, func(a, b []any) int { return strings.Compare(columns[0].Text(a[0]), columns[0].Text(b[0])) })
	return exactAnswer(columns, rows), nil
}
