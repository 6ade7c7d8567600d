package ballpark_test

import (
	"math"
	"sync"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// This is for the race detector: clients of one gate share vectors, indexes, dictionaries and
// statistics, while upkeep that leaves the rows as they are replaces a copy and the samples.
func TestClientsBesideUpkeep(t *testing.T) {
	slow.Test(t)
	l := newWard(t)
	l.DB = l.Open(ballpark.Options{Threads: 4})
	claims := []testlab.Claim{
		fromBase, fromStrata, fromKeys, everything,
		claim("SELECT town, sum(spend) FROM t GROUP BY town", 1, 0.2),
		claim("SELECT median(spend) FROM t WHERE buyer % 20 = 3", 0, 0.05),
		claim("SELECT avg(spend) FROM t JOIN (SELECT DISTINCT town FROM t WHERE buyer < 100) USING (town)", 0, 0.05),
	}
	for _, c := range claims {
		l.Exactly(c.SQL)
	}
	gate, done := must(l.DB.Gate(ballpark.Policy{})), make(chan struct{})
	var clients sync.WaitGroup
	for client := range 4 {
		clients.Go(func() {
			session := gate.Session()
			for n := client; ; n++ {
				select {
				case <-done:
					return
				default:
				}
				c, clause := claims[n%len(claims)], " AT CONFIDENCE 99.9999%"
				if n%5 == 0 {
					clause += " WITHIN 5 MILLISECONDS"
				}
				answer, err := session.Query(t.Context(), c.String()+clause)
				switch {
				case err != nil && (n%5 != 0 || codeOf(0, err) != ballpark.CodeDeadline):
					t.Errorf("%v: %v", c, err)
				case err == nil && testlab.RowsFault(answer, l.Truth[c.SQL], c.Keys, math.Inf(1)) != "":
					t.Errorf("%v: %v", c, answer)
				}
			}
		})
	}
	l.Add(1)
	l.Add(2)
	l.problems(true)
	close(done)
	clients.Wait()
}
