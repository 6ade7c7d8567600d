package coverage

import (
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

func TestAnswersAboutPeopleHold(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t)
	l.DB = l.OpenAs(ballpark.Options{CacheBytes: -1})
	l.Write("a", 400_000, testlab.People)
	l.Covers(10, 0.9, func(seed uint64) {
		l.Add(seed)
		l.Prepare(0.9, testlab.PeopleClaims...)
	}, testlab.PeopleClaims...)
}
