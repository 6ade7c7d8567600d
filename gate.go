package ballpark

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/budget"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/turns"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/sql/expand"
	"github.com/ballpark-sql/ballpark/internal/sql/sandbox"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Policy is what a Gate allows its clients. A limit left at zero takes its default.
// Memory is limited for the whole DB, by Options.
type Policy struct {
	// Defaults are the settings that each session starts with, and that RESET returns to.
	Defaults Settings
	// Queries is the most statements that run at once. A stream does not count while it waits for its caller.
	Queries int
	// Wait is how long one more waits for its turn, before it is refused with CodeBusy.
	Wait time.Duration
	// ResultBytes caps an answer's rows, counting 32 bytes for each value besides its text. By default
	// a result that streams has no cap, and one that is held whole has DefaultResultBytes.
	ResultBytes int64
	// Timeout stops a statement that has run for so long, apart from any waits for its caller.
	Timeout time.Duration
}

// The limits of a Policy that names none.
const (
	DefaultQueries     = 64
	DefaultWait        = 30 * time.Second
	DefaultResultBytes = 32 << 20
	DefaultTimeout     = 10 * time.Minute
)

// A Gate admits clients that are not trusted with the machine, such as those of a
// server. They can query the tables and change their own sessions. They cannot name
// any other file, change the store or the engine, or learn where the files are.
// A Gate is safe for concurrent use.
type Gate struct {
	policy  Policy
	start   Session
	checker *sandbox.Checker
	running chan struct{}
	turns   *turns.Scheduler
	// held counts results and Holds, and streams the statements that have handed over a part.
	held    *budget.Pool
	streams atomic.Int64
}

// Gate makes a Gate to the store. Its sessions share the policy's limits.
func (db *DB) Gate(policy Policy) (*Gate, error) {
	if policy.Queries < 0 || policy.Wait < 0 || policy.ResultBytes < 0 || policy.Timeout < 0 {
		return nil, errorf(CodeArgument, "a limit must not be negative")
	}
	policy.Queries = cmp.Or(policy.Queries, DefaultQueries)
	policy.Wait = cmp.Or(policy.Wait, DefaultWait)
	policy.Timeout = cmp.Or(policy.Timeout, DefaultTimeout)
	checker, err := sandbox.New(context.Background(), db.engine)
	if err != nil {
		return nil, public(err, CodeQuery)
	}
	g := &Gate{policy: policy, checker: checker, turns: turns.New(db.threads)}
	g.running = make(chan struct{}, policy.Queries)
	g.held = budget.New(db.memory.forClients(g.heldResultBytes()))
	g.start = Session{db: db, gate: g}
	if err := g.start.Set(policy.Defaults); err != nil {
		return nil, err
	}
	g.start.settings.said = nil // a State has only what its client changed
	g.start.defaults = g.start.settings
	return g, nil
}

// Session starts a session for one client.
func (g *Gate) Session() *Session { return g.start.Copy() }

// Do runs other work for a client as if it were a statement: it counts towards the
// limits, and its error is made an *Error that is fit to show. A nil Gate only runs it.
func (g *Gate) Do(ctx context.Context, work func(context.Context) error) error {
	if g == nil {
		return work(ctx)
	}
	account := g.held.Open()
	defer account.Close()
	return g.admitted(ctx, account, func(ctx context.Context, _ *admission) error { return work(ctx) })
}

// heldResultBytes is the limit on a result that does not stream.
func (g *Gate) heldResultBytes() int64 { return cmp.Or(g.policy.ResultBytes, DefaultResultBytes) }

// shown makes the error of a statement that has a place an *Error that is fit for a client.
func (g *Gate) shown(err error) error {
	if refusal := g.overBudget(err); err == nil || refusal != nil {
		return refusal
	}
	if errors.Is(err, duck.ErrTooLarge) {
		return errorf(CodeLimit, "the result is larger than the server's limit of %d bytes; "+
			"aggregate it, or add a LIMIT", g.heldResultBytes())
	}
	failure, _ := errors.AsType[*Error](located(err, ""))
	shown := *failure
	shown.Message, shown.cause = g.withoutPaths(failure.Message), failure
	crowded := g.streams.Load() > 0 || len(g.running) > 1
	if cause, ok := errors.AsType[*duck.Error](err); ok && cause.Kind == "Out of Memory" && crowded {
		shown.Code = CodeBusy
		shown.Message += "; other queries hold some of it, so try again shortly"
	}
	return &shown
}

// run has a query share the cores with the gate's others. A nil Gate leaves that to the system.
func (g *Gate) run(ctx context.Context, q *query) (*Answer, error) {
	if g == nil || turns.Joined(ctx) {
		return q.run(ctx)
	}
	ctx, leave := g.turns.Join(ctx, q.parsed.Clauses.TimeLimit > 0)
	defer leave()
	if err := turns.Wait(ctx); err != nil {
		return nil, err
	}
	return q.run(ctx)
}

// admitQuery checks a query that is written out, before anything is done with it. A nil Gate admits all.
func (g *Gate) admitQuery(ctx context.Context, q, written *syntax.Query, scope expand.Scope) error {
	if g == nil {
		return nil
	}
	tables, err := g.checker.Check(ctx, q.SQL)
	if err != nil {
		return err
	}
	for _, clause := range q.Clauses.Preserves {
		// A view of neighbours is checked as it is read, by a query of its own.
		if view, _ := scope.Find(syntax.View, clause.Table); clause.Table != "" && view == nil {
			tables = append(slices.Clip(tables), sandbox.Table{Name: clause.Table})
		}
	}
	for _, table := range tables {
		err := g.start.db.requireTable(table)
		// A name that only a definition has may be a path, which the client is not to learn.
		if err != nil && q.Mentions(table.Name) && !written.Mentions(table.Name) {
			return sandbox.Refusal("a view or a macro that the query uses reads something other than a table, which is not allowed here")
		} else if err != nil {
			if unknown, ok := errors.AsType[*fault.Error](err); ok && unknown.Code == fault.UnknownTable {
				unknown.Cause = &syntax.Error{Offset: q.TablePlace(table.Name), Message: unknown.Message}
			}
			return err
		}
	}
	return nil
}

// requireTable fails unless a name is of a registered table. DuckDB would take
// any other for a file, or for one of its own views.
func (db *DB) requireTable(table sandbox.Table) error {
	if !slices.Contains([]string{"", "main", "memory", "memory.main"}, strings.ToLower(table.Schema)) {
		return db.tables.Unknown(table.Schema + "." + table.Name)
	}
	return db.tables.Require(table.Name)
}

// hidePaths takes the paths out of what Ballpark says in an answer.
func (g *Gate) hidePaths(a *Answer) {
	for i := range a.Notes {
		a.Notes[i].Text = g.withoutPaths(a.Notes[i].Text)
	}
	if len(a.Columns) == 1 && a.Columns[0] == planColumn {
		for _, row := range a.Rows {
			if line, isText := row[0].(string); isText {
				row[0] = g.withoutPaths(line)
			}
		}
	}
}

// withoutPaths hides the folders of the store and of the tables' files in a message.
func (g *Gate) withoutPaths(text string) string {
	return g.start.db.tables.WithoutPaths(text, g.start.db.spillDir)
}
