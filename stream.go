package ballpark

import (
	"context"
	"errors"
	"iter"
	"slices"
)

// partBytes is the size, as ResultBytes counts, from which rows are handed over.
const partBytes = 4 << 20

// errEnough stops a query whose caller has left the loop.
var errEnough = errors.New("no more rows are wanted")

// Stream is Query for a result of any size. It yields the answer in parts of a
// few megabytes, each with the next rows. All but the last have More set, and
// only the last has notes and stats. An error ends the parts, and comes with an
// answer only where Query would give both. Leaving the loop stops the query.
//
// An answer that must be seen whole comes as one part, under the limit of
// Options.ResultBytes: that of a query with a time limit or with PRESERVE,
// and of a table on a cluster.
//
// Through a Gate, each part counts towards the memory cap until the loop's body is done with it.
func (s *Session) Stream(ctx context.Context, sql string, options ...QueryOption) iter.Seq2[*Answer, error] {
	return func(yield func(*Answer, error) bool) {
		wanted := true
		take := func(part *Answer) bool {
			wanted = yield(part, nil)
			return wanted
		}
		var answer *Answer
		var err error
		if s.gate == nil {
			inParts := func(o *queryOptions) { o.part, o.partBytes = take, partBytes }
			answer, err = s.db.execute(ctx, sql, s, append(slices.Clip(options), inParts))
		} else {
			account := s.gate.held.Open()
			defer account.Close()
			answer, err = s.gate.query(ctx, account, s, sql, options, take)
		}
		if wanted {
			yield(answer, err)
		}
	}
}
