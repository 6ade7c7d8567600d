package resident

import (
	"context"
	"fmt"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/scan/scantest"
	"github.com/ballpark-sql/ballpark/internal/scan/sqlscan"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// watched is a fallback that fails the test if it gets a scan that the kernels should make.
type watched struct {
	scan.Scanner
	scan.Cursor
	t       *testing.T
	request string
}

// unholdable matches what no vector can hold: a branch that fails on other rows, too many groups, and text as a measure.
var unholdable = regexp.MustCompile(`8 // "small"|epoch_ns|\{"tag"`)

func (w watched) Open(request *scan.Request) scan.Cursor {
	w.Cursor, w.request = w.Scanner.Open(request), fmt.Sprint(request.Filter, request.Keys, request.Measures)
	if request.Source.Files != nil || request.Source.Joins.FansOut() || unholdable.MatchString(w.request) {
		return w.Cursor
	}
	return w
}

func (w watched) Scan(ctx context.Context, look scan.Look) (*scan.Result, error) {
	w.t.Errorf("the kernels went untested for %s", w.request)
	return w.Cursor.Scan(ctx, look)
}

func TestSuite(t *testing.T) {
	scantest.Run(t, nil, func(engine *duck.Engine) scan.Scanner {
		return New(engine, watched{Scanner: sqlscan.New(), t: t}, Config{Threads: 3, MemoryBytes: 1 << 30, Eager: true})
	})
}

func TestSuiteInLittleMemory(t *testing.T) {
	slow.Test(t)
	const limit = 1 << 20
	var scanner *Scanner
	scantest.Run(t, nil, func(engine *duck.Engine) scan.Scanner {
		scanner = New(engine, sqlscan.New(), Config{Threads: 1, MemoryBytes: limit})
		return scanner
	})
	if used := scanner.cache.used; used <= 0 || used > limit {
		t.Errorf("the cache holds %d bytes", used)
	}
}

func TestSuiteWithStrataLoadedAhead(t *testing.T) {
	slow.Test(t)
	var loads atomic.Int64
	atOnce := func(ctx context.Context, _ string, work func(context.Context)) {
		loads.Add(1)
		work(ctx)
	}
	t.Run("suite", func(t *testing.T) {
		scantest.Run(t, nil, func(engine *duck.Engine) scan.Scanner {
			return New(engine, watched{Scanner: sqlscan.New(), t: t}, Config{Threads: 3, MemoryBytes: 1 << 30, Eager: true, Later: atOnce})
		})
	})
	if loads.Load() == 0 {
		t.Error("nothing was loaded ahead")
	}
}
