//go:build unix

package ballpark_test

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// An upkeep changes the store of a lab in some folder.
type upkeep func(ctx context.Context, db *ballpark.DB, dir string, progress ballpark.Progress) (any, error)

var upkeeps = map[string]upkeep{
	"create": func(ctx context.Context, db *ballpark.DB, dir string, progress ballpark.Progress) (any, error) {
		return db.Add(ctx, "other", []string{filepath.Join(dir, "t", "a.parquet")}, ballpark.AddOptions{Budget: 10, Seed: new(uint64(1)), Progress: progress})
	},
	"replace": func(ctx context.Context, db *ballpark.DB, dir string, progress ballpark.Progress) (any, error) {
		return db.Add(ctx, "t", []string{filepath.Join(dir, "t", "b.jsonl")}, ballpark.AddOptions{Progress: progress})
	},
	"refresh": func(ctx context.Context, db *ballpark.DB, _ string, progress ballpark.Progress) (any, error) {
		return db.Refresh(ctx, "t", ballpark.RefreshOptions{Progress: progress})
	},
	"tune": func(ctx context.Context, db *ballpark.DB, _ string, progress ballpark.Progress) (any, error) {
		return db.Tune(ctx, "t", ballpark.TuneOptions{Workload: []string{fromStrata.SQL, fromKeys.SQL, everything.SQL}, Progress: progress})
	},
}

// TestMain also serves as a writer in a process of its own: "upkeep NAME DIR LARGEST_FILE". It prints each stage as it begins.
func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != "upkeep" {
		os.Exit(m.Run())
	}
	if largest := must(strconv.ParseUint(os.Args[4], 10, 64)); largest > 0 {
		signal.Ignore(syscall.SIGXFSZ)
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: largest, Max: largest}))
	}
	db := must(ballpark.Open(filepath.Join(os.Args[3], "store"), ballpark.Options{Threads: 1}))
	fmt.Println("starting")
	if _, err := upkeeps[os.Args[2]](context.Background(), db, os.Args[3], func(stage string, done float64) {
		if done == 0 {
			fmt.Println(stage)
		}
	}); err != nil {
		fmt.Printf("%s: %v", codeOf(0, err), err)
		os.Exit(1)
	}
}

func (l *lab) writer(name string, largestFile int) *exec.Cmd {
	return exec.CommandContext(l.Context(), os.Args[0], "upkeep", name, l.Dir, strconv.Itoa(largestFile))
}

// newBacklog is a lab in which every upkeep has something to do.
func newBacklog(t *testing.T) *lab {
	l := newLab(t)
	l.DB = l.Open(ballpark.Options{Threads: 1})
	l.Write("a", 8000, orders)
	l.writeText("b", 8000, 10_000)
	l.Add(1)
	l.only()
	l.Estimated(fromBase)
	l.writeText("b", 10_000, 11_500)
	return l
}

// A state is what a user can see of a store.
type state struct {
	tables          string
	estimate, exact *ballpark.Answer
}

func (l *lab) state() (s state) {
	for _, table := range must(l.DB.Tables()) {
		s.tables += fmt.Sprintln(table.Name, table.Files, table.Rows, len(table.Samples), table.SampleRows)
	}
	s.estimate, s.exact = l.Query(fromBase.String()), l.Query(everything.SQL)
	return s
}

func (s state) same(other state) bool {
	return s.tables == other.tables && sameAnswer(s.estimate, other.estimate) && sameAnswer(s.exact, other.exact)
}

// follow runs a writer, and calls each with the number of every stage that it begins. It reports whether the writer was killed.
func (l *lab) follow(name string, each func(stage int, writer *os.Process)) (killed bool) {
	cmd := l.writer(name, 0)
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	must(0, cmd.Start())
	for stage := 0; lines.Scan(); stage++ {
		each(stage, cmd.Process)
	}
	if err := cmd.Wait(); err != nil && cmd.ProcessState.Exited() {
		l.Fatal(err, lines.Text())
	}
	return !cmd.ProcessState.Exited()
}

func TestAKilledWriterLeavesTheOldStateOrTheNew(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	const kills = 50 // of each upkeep
	for seed, name := range slices.Sorted(maps.Keys(upkeeps)) {
		t.Run(name, func(t *testing.T) {
			l, random := newBacklog(t), rand.New(rand.NewPCG(uint64(seed), 0))
			if name == "refresh" {
				l.Write("c", 1000, orders)
			}
			old, backup := l.state(), filepath.Join(l.Dir, "backup")
			must(0, os.CopyFS(backup, os.DirFS(l.store())))
			restore := func() {
				must(0, os.RemoveAll(l.store()))
				must(0, os.CopyFS(l.store(), os.DirFS(backup)))
			}

			var starts []time.Time
			l.follow(name, func(int, *os.Process) { starts = append(starts, time.Now()) })
			starts = append(starts, time.Now())
			finished := l.state()
			if finished.same(old) || finished.estimate.Exact || old.estimate.Exact {
				t.Fatalf("from %v to %v", old, finished)
			}

			restore()
			committed, last := 0, len(starts)-2
			for killed := 0; killed < kills; {
				// The last stage is the commit, which is short, and gets a third of the kills.
				at := min(last, random.IntN(last*3/2+1))
				delay := time.Duration(random.Float64() * float64(starts[at+1].Sub(starts[at])))
				if l.follow(name, func(stage int, writer *os.Process) {
					if stage == at {
						time.Sleep(delay)
						_ = writer.Kill()
					}
				}) {
					killed++
				}
				switch now := l.state(); {
				case now.same(finished):
					if committed++; committed%8 == 1 {
						if l.problems(true); l.problems(false) != nil || !l.state().same(finished) {
							t.Fatalf("a repair after stage %d left %q", at, l.problems(false))
						}
					}
					restore()
				case !now.same(old): // else the next writer finds what this one left
					t.Fatalf("a kill %v into stage %d left %v, between %v and %v", delay, at, now, old, finished)
				}
			}
			l.follow(name, func(int, *os.Process) {})
			if problems := l.problems(false); problems != nil || !l.state().same(finished) {
				t.Errorf("a writer after the kills left %q", problems)
			}
			t.Logf("%d stages, %d runs committed", last+1, committed)
		})
	}
}

// A limit on the size of files fails a write as a full disk does, and needs no privilege.
func TestAFullDiskChangesNothing(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newBacklog(t)
	for _, name := range slices.Sorted(maps.Keys(upkeeps)) {
		switch name {
		case "refresh":
			l.writeText("c", 12_000, 13_000)
		case "replace": // the refresh has taken in the first change
			l.writeText("b", 13_000, 14_200)
		}
		old, before, failures := l.state(), contents(l.store()), 0
		for largest := 200; ; largest *= 5 {
			output, err := l.writer(name, largest).CombinedOutput()
			if err == nil {
				break
			}
			if failures++; !strings.Contains(string(output), "store: cannot write in "+l.store()+": file too large") || !maps.Equal(before, contents(l.store())) {
				t.Fatalf("%s with %d bytes a file: %s, or the store changed", name, largest, output)
			}
		}
		if problems := l.problems(false); failures == 0 || problems != nil || l.state().same(old) {
			t.Errorf("%s failed %d times, and then left %q", name, failures, problems)
		}
	}

	// With nothing to sample, the manifest is all that there is to write.
	l.refresh(ballpark.RefreshOptions{})
	before := contents(l.store())
	if output, _ := l.writer("refresh", 200).CombinedOutput(); !strings.Contains(string(output), "saving\nstore: cannot write in") || !maps.Equal(before, contents(l.store())) {
		t.Errorf("%s, or the store changed", output)
	}
	l.Exact(everything)
}
