package ballpark

import (
	"context"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/expand"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// storedDefinitions has those of the last manifest that was asked about, parsed.
type storedDefinitions struct {
	mu       sync.Mutex
	manifest *catalog.Manifest
	parsed   []*syntax.Definition
}

func (s *storedDefinitions) of(manifest *catalog.Manifest) ([]*syntax.Definition, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.manifest == manifest {
		return s.parsed, nil
	}
	parsed := make([]*syntax.Definition, len(manifest.Definitions))
	for i, stored := range manifest.Definitions {
		var err error
		if parsed[i], err = syntax.ReadDefinition(stored.SQL); err != nil {
			return nil, errorf(CodeStore, "%v is malformed in the manifest: %v", stored, err)
		}
	}
	s.manifest, s.parsed = manifest, parsed
	return parsed, nil
}

// scope is what names stand for in the session now.
func (s *Session) scope() (expand.Scope, error) {
	manifest, err := s.db.manifest()
	if err != nil {
		return expand.Scope{}, err
	}
	stored, err := s.db.stored.of(manifest)
	return expand.Scope{Temporary: s.temporary, Stored: stored, Variables: s.variables}, err
}

// A spelling is a query with its views, macros and variables written out, once the session's gate has admitted it.
type spelling struct {
	*syntax.Query
	// Bound leads from a position in it back to the query as it was written.
	*syntax.Bound
}

// spell writes out a query, which was read from text.
func (s *Session) spell(ctx context.Context, written *syntax.Query, text string, scope expand.Scope) (spelling, error) {
	spelled := spelling{written, &syntax.Bound{Text: text}}
	edits, err := s.db.expander.Edits(ctx, written, scope)
	if err == nil && edits != nil {
		spelled.Query, spelled.Bound, err = written.Edited(text, edits)
	}
	if err != nil {
		return spelling{}, err
	}
	return spelled, spelled.Restore(s.gate.admitQuery(ctx, spelled.Query, written, scope))
}

// columnsIn binds a query of Ballpark's own making under a scope, and gives its columns.
// Its error is an *Error with no position. admitted says that the session's gate had nothing against it.
func (s *Session) columnsIn(ctx context.Context, scope expand.Scope, sql string) (columns []Column, admitted bool, err error) {
	q := &query{db: s.db, session: s, text: sql}
	d, err := q.describeIn(duck.WithMode(ctx, s.mode()), scope, nil)
	if err != nil {
		return nil, q.parsed != nil, located(err, "")
	}
	return d.Columns, true, nil
}
