package shell

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/scratch"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/ui/export"
)

// lastName is the temporary view of the last answer.
const lastName = "_"

// A keptAnswer is the one that the view has, in a file of a private folder.
type keptAnswer struct {
	*ballpark.Answer
	folder *scratch.Folder
}

// readsLast reports whether a statement may read the view, itself or through others.
func (s *shell) readsLast(ctx context.Context, statement string) bool {
	names := func(sql, name string) bool {
		return slices.ContainsFunc(syntax.Tokens(sql), func(t syntax.Token) bool { return t.Name() == name })
	}
	if names(statement, lastName) || s.kept.Answer == nil {
		return names(statement, lastName)
	}
	views, macros, _ := s.session.Definitions(ctx) // the statement meets any error again
	pending := slices.Concat(views, macros)
	for used := []string{statement}; len(used) > 0; used = used[1:] {
		if names(used[0], lastName) {
			return true
		}
		pending = slices.DeleteFunc(pending, func(d ballpark.Definition) bool {
			isUsed := d.Temporary && names(used[0], syntax.Tokens(duck.Name(d.Name))[0].Name())
			if isUsed {
				used = append(used, d.SQL)
			}
			return isUsed
		})
	}
	return false
}

// keepLast makes the view that of the last answer, with columns for its bounds.
func (s *shell) keepLast(ctx context.Context) error {
	tables, err := s.db.Tables()
	if err != nil || s.last == s.kept.Answer || slices.ContainsFunc(tables, func(t ballpark.Table) bool { return t.Name == lastName }) {
		return err
	}
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	path := filepath.Join(folder.Path, "last.parquet")
	file, err := os.Create(path)
	if err == nil {
		writer := export.Writer{Session: s.session, Format: export.Parquet, Bounds: !s.last.Exact}
		err = errors.Join(writer.Write(ctx, file, s.last), file.Close())
	}
	if err == nil {
		_, err = s.session.Query(ctx, "CREATE OR REPLACE TEMP VIEW "+lastName+" AS FROM read_parquet("+duck.Paths(path)+")")
	}
	if err != nil {
		return errors.Join(err, folder.Remove())
	}
	old := s.kept.folder
	s.kept = keptAnswer{s.last, folder}
	return old.Remove()
}

// fromEstimates marks an answer that was computed from estimates as if they were exact.
func fromEstimates(answer *ballpark.Answer) {
	answer.Exact, answer.Confidence, answer.Promise = false, 0, ""
}
