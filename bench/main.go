// Command bench times Ballpark beside plain DuckDB on the same Parquet files.
//
//	go run ./bench [flags] [section ...]
//
// With no section it runs them all. It prints Markdown, and exits with status 1
// only if something fails to run: a missed target is reported, not hidden.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

var sections = []struct {
	name string
	run  func(*bench)
}{
	{"add", (*bench).add},
	{"headline", (*bench).headline},
	{"tablesample", (*bench).tableSample},
	{"kernels", (*bench).kernels},
	{"others", (*bench).others},
	{"warm", (*bench).warm},
	{"oneshot", (*bench).oneShot},
	{"deadline", (*bench).deadline},
	{"cold", (*bench).cold},
	{"order", (*bench).order},
	{"families", (*bench).families},
	{"upkeep", (*bench).upkeep},
	{"blinkdb", (*bench).blinkDB},
	{"interfaces", (*bench).interfaces},
	{"postgres", (*bench).postgres},
	{"interim", (*bench).interim},
	{"load", (*bench).load},
	{"shapes", (*bench).shapes},
	{"growth", (*bench).growth},
	{"analyst", (*bench).analyst},
	{"rides", (*bench).rides},
	{"views", (*bench).views},
	{"python", (*bench).python},
	{"summarize", (*bench).summarize},
	{"explore", (*bench).explore},
	{"tpch", (*bench).tpcH},
	{"tpcds", (*bench).tpcDS},
	{"bucket", (*bench).objectStorage},
	{"trino", (*bench).trino},
	{"workers", (*bench).workers},
}

// A bench is the data and the two engines that read it.
type bench struct {
	ctx                 context.Context
	rows                int64
	runs, appends       int
	error, only, parts  string
	dir, data, store    string
	scale               float64
	rng                 *rand.Rand
	plain               *duck.Engine
	profile, binaryPath string
}

func main() {
	log.SetFlags(0)
	b := &bench{ctx: context.Background()}
	rows := flag.Float64("rows", 1e8, "rows of events, sales or rides")
	seed := flag.Uint64("seed", 1, "seed of the literals")
	flag.Float64Var(&b.scale, "scale", 10, "scale factor of TPC-H and TPC-DS")
	flag.IntVar(&b.runs, "runs", 5, "timed runs of each query")
	flag.IntVar(&b.appends, "appends", 200, "small files that the upkeep section appends")
	flag.StringVar(&b.error, "error", "5%", "the error to ask for")
	flag.StringVar(&b.only, "only", "", "query numbers to run, such as 5,18")
	flag.StringVar(&b.dir, "dir", ".bench", "where the data and the store are kept")
	flag.StringVar(&b.profile, "cpuprofile", "", "write a CPU profile of the timed runs here")
	flag.StringVar(&b.parts, "parts", "warm,new,oneshot,native,memory,tuned", "what the analyst section measures")
	flag.Parse()

	b.rng = rand.New(rand.NewPCG(*seed, 0))
	b.plain = duck.Open(duck.Config{})
	b.rows = int64(*rows)
	usesEvents := func(name string) bool {
		return !strings.HasPrefix(name, "tpc") && !slices.Contains([]string{"analyst", "rides", "views", "python", "summarize", "explore"}, name)
	}
	if flag.NArg() == 0 || slices.ContainsFunc(flag.Args(), usesEvents) {
		b = b.sized(b.rows)
		check(b.plain.Exec(b.ctx, "CREATE VIEW events AS FROM read_parquet("+duck.Text(filepath.Join(b.data, "*.parquet"))+")"))
		fmt.Printf("%s rows, ", render.Count(b.rows))
	}
	fmt.Printf("%d cores, DuckDB %s\n", runtime.GOMAXPROCS(0), ballpark.EngineVersion())

	ran := 0
	for _, section := range sections {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), section.name) {
			section.run(b)
			ran++
		}
	}
	if ran < flag.NArg() {
		log.Fatalf("unknown section among %v", flag.Args())
	}
}

// sized is the bench for so many events, which it generates unless that has been done.
func (b *bench) sized(rows int64) *bench {
	other := *b
	other.rows = rows
	other.data = filepath.Join(b.dir, fmt.Sprint("events-", rows))
	other.store = filepath.Join(b.dir, fmt.Sprint("store-", rows))
	check(events.Generate(b.ctx, other.data, rows, func(float64) {}))
	return &other
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// open opens the store, building it if no add section has.
func (b *bench) open() *ballpark.DB {
	db := must(ballpark.Open(b.store, ballpark.Options{}))
	if len(must(db.Tables())) == 0 {
		must(db.Add(b.ctx, "events", []string{b.data}, ballpark.AddOptions{}))
	}
	return db
}

// command prepares a run of the real binary, which it builds on first use.
func (b *bench) command(args ...string) *exec.Cmd {
	if b.binaryPath == "" {
		b.binaryPath = must(filepath.Abs(filepath.Join(b.dir, "ballpark")))
		build := exec.Command("go", "build", "-o", b.binaryPath, "github.com/ballpark-sql/ballpark/cmd/ballpark")
		build.Stderr = os.Stderr
		check(build.Run())
	}
	return exec.Command(b.binaryPath, append([]string{"--db", b.store}, args...)...)
}

// suite yields the chosen dashboard queries with their numbers.
func (b *bench) suite(yield func(int, events.Template) bool) {
	for i, template := range events.Dashboard() {
		if b.chosen(i+1) && !yield(i+1, template) {
			return
		}
	}
}

func (b *bench) chosen(n int) bool {
	return b.only == "" || slices.Contains(strings.Split(b.only, ","), fmt.Sprint(n))
}

func (b *bench) startProfile() (stop func()) {
	if b.profile == "" {
		return func() {}
	}
	check(pprof.StartCPUProfile(must(os.Create(b.profile))))
	return pprof.StopCPUProfile
}

func geometricMean[T time.Duration | float64 | int64](values []T) T {
	sum := 0.0
	for _, value := range values {
		sum += math.Log(float64(value))
	}
	return T(math.Exp(sum / float64(len(values))))
}

func heading(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(cells ...any) {
	for _, cell := range cells {
		switch v := cell.(type) {
		case time.Duration:
			cell = render.Duration(v)
		case int64:
			cell = render.Count(v)
		case float64:
			cell = fmt.Sprintf("%.*fx", min(2, max(0, 2-int(math.Log10(v)))), v)
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

// plainCommand runs a query with the real binary and no store, so on DuckDB alone.
func (b *bench) plainCommand(sql string) *exec.Cmd {
	return b.command("--db", filepath.Join(b.dir, "no-store"), "query", sql)
}
