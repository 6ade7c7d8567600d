// Package access chooses how a scan is answered from a table's samples.
//
// A Frame is the units that are drawn: rows, or the values of a key with all their rows. It has
// what bounds any unit, such as the range of each measure. A Path is one way to read a frame: the
// families to read, the census that lists the groups, and a share of the risk. Which frames and paths
// a scan has depends on no sampled row, so the executor may try them in any order and keep whichever succeeds.
//
// Nothing here takes an exact pass. Where one would help, the error is a *collect.Need.
package access

import (
	"context"
	"fmt"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
	"github.com/ballpark-sql/ballpark/internal/store/census"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
)

// A Refusal is the error for a scan that the samples cannot serve, at any error. Its text completes
// the sentence "the query ran exactly because".
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Refusef formats a Refusal.
func Refusef(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// ErrStale means that rows contradict what the catalog says of them.
const ErrStale = Refusal("the samples disagree with the catalog; run `ballpark refresh --rebuild`")

// Work counts what a query has done.
type Work struct {
	RowsRead int64
	Looks    int
	// Collected names the statistics that each took an exact pass.
	Collected []string
	// Panels are the files of those that it has read, which must be unaltered at its end.
	Panels catalog.Seals
	// Effort is the cost of its looks, as so many rows. It is the same for every scanner.
	Effort float64
	// Groups counts those that it has bounded.
	Groups int
	// Families has the deepest step that it read of each family that met a goal.
	Families map[string]catalog.Step
}

// A Request is one scan of one query. It remembers what it has read, so that it can be tried again
// once a Need is met.
type Request struct {
	Plan    *plan.Scan
	Clauses syntax.Clauses
	Risk    risk.Risk
	Scanner scan.Scanner
	// Tables gives the samples of a joined table.
	Tables func(*catalog.Snapshot) (*Table, error)
	// Began is when the statement did.
	Began time.Time
	// Timed says that there is a deadline, so that a rough answer is better than none.
	Timed bool
	// Dry says that the scan is only to be explained.
	Dry  bool
	Work *Work

	withheld   map[string]string // why, by subject
	candidates map[string][]census.Candidate
	tried      map[attempt]*Failure
	fresh      map[*Family]*scan.Result // by keyed family, or nil
}

// Withhold tells the request to do without a statistic. why completes "it needs the census, which".
func (r *Request) Withhold(need *collect.Need, why string) { remember(&r.withheld, need.Subject, why) }

func remember[K comparable, V any](memo *map[K]V, key K, value V) {
	if *memo == nil {
		*memo = map[K]V{}
	}
	(*memo)[key] = value
}

// statistic finds one. If there is none the error is the need, or if that is withheld, there is no error.
func (r *Request) statistic(ctx context.Context, need collect.Need) (*catalog.Statistic, error) {
	found, err := need.Library.Find(ctx, need.Subject)
	if found != nil {
		need.Library.Use(r.Began, func(other *catalog.Statistic) bool { return other == found })
	}
	if found != nil || err != nil || r.withheld[need.Subject] != "" {
		return found, err
	}
	if need.Label == "" {
		need.Label = syntax.Plain(need.Subject)
	}
	return nil, &need
}

// lacking is the refusal for want of a statistic that was withheld.
func (r *Request) lacking(subject string) error {
	return Refusef("it needs the %s, which %s", syntax.Plain(subject), r.withheld[subject])
}
