package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/rides"
	"github.com/ballpark-sql/ballpark/internal/testbed/shop"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A question is one query of a suite, and its runs so far. No two of those have the same literals.
type question struct {
	number  int
	section int
	fills   []string
	runs    []timing
}

// A timing is one run of a query, beside plain DuckDB's.
type timing struct {
	ours, theirs time.Duration
	source       string
	wrong        bool
}

func (t timing) speedUp() float64 { return float64(t.theirs) / float64(t.ours) }

func (q *question) next() string { return q.fills[len(q.runs)%len(q.fills)] }

func (q *question) last() timing { return q.runs[len(q.runs)-1] }

func (b *bench) questions(templates []shop.Template) (questions []*question) {
	for i, template := range templates {
		if b.chosen(i + 1) {
			questions = append(questions, &question{number: i + 1, section: template.Section, fills: template.Fills(b.rng)})
		}
	}
	return questions
}

// analyst runs the analyst suite on a new store, as a person would: each query in turn, with pauses.
func (b *bench) analyst() {
	b = b.newShop()
	db, session := b.openSession()
	suite := b.questions(shop.Analyst())
	b.threeRounds(suite, session)
	reportRounds("Analyst suite", suite, part{"Sections 1 to 4", 1, 4}, part{"Sections 5 and 6", 5, 6})
	early := slices.DeleteFunc(slices.Clone(suite), func(q *question) bool { return q.section > 4 })
	if b.measures("new") {
		others := b.questions(shop.Others())
		b.round(others, session)
		reportLast("New queries, on columns that the suite has used", others)
	}
	if b.measures("native") {
		b.againstNative(early)
	}
	fmt.Printf("\nThe store takes %s, and the tables %s.\n", render.Bytes(bytesIn(b.store)), render.Bytes(bytesIn(b.data)))
	check(db.Close())
	if b.measures("oneshot") {
		b.commands("One-shot commands", early)
	}
	if b.measures("memory") {
		b.ownMemory(early)
	}
	if b.measures("tuned") {
		b.newShop().tunedCommands(slices.DeleteFunc(suite, func(q *question) bool { return q.section <= 4 }))
	}
}

// rides does the same with the questions of a third schema.
func (b *bench) rides() {
	b = b.newSchema("rides", rides.Tables, rides.Generate)
	db, session := b.openSession()
	suite := b.questions(rides.Questions())
	b.threeRounds(suite, session)
	reportRounds("Rides", suite)
	check(db.Close())
}

// openSession opens the store, and a session at the error that is asked for.
func (b *bench) openSession() (*ballpark.DB, *ballpark.Session) {
	db := must(ballpark.Open(b.store, ballpark.Options{}))
	session := db.Session()
	check(session.Set(ballpark.Settings{Error: b.error}))
	return db, session
}

func (b *bench) threeRounds(suite []*question, session *ballpark.Session) {
	fmt.Printf("\n%s rows, at an error of %s.\n", render.Count(b.rows), b.error)
	for round := range 3 {
		stop := func() {}
		if round == 2 {
			stop = b.startProfile()
		}
		paused := b.round(suite, session)
		stop()
		fmt.Printf("The pauses of round %d took %s.\n", round+1, render.Duration(paused))
	}
}

// tunedCommands passes each question's first fill to tune as a workload, and then starts a process for another.
func (b *bench) tunedCommands(questions []*question) {
	var workload strings.Builder
	for _, q := range questions {
		workload.WriteString(withError(q.fills[0], b.error) + ";\n")
	}
	path := filepath.Join(b.dir, "workload.sql")
	check(os.WriteFile(path, []byte(workload.String()), 0o600))
	fmt.Printf("\nTuning a new store took %s.\n", render.Duration(run(b.command("tune", "sales", "--workload", path))))
	b.commands("One-shot commands, after tune --workload", questions)
}

func (b *bench) measures(part string) bool { return slices.Contains(strings.Split(b.parts, ","), part) }

// newShop is the bench for the shop's tables, with a store as a default add leaves it.
func (b *bench) newShop() *bench { return b.newSchema("shop", shop.Tables, shop.Generate) }

func (b *bench) newSchema(name string, tables []string, generate func(context.Context, string, int64) error) *bench {
	other := *b
	other.data, other.store = filepath.Join(b.dir, fmt.Sprint(name, "-", b.rows)), filepath.Join(b.dir, fmt.Sprint(name, "-store-", b.rows))
	check(generate(b.ctx, other.data, b.rows))
	added := other.store + "-added"
	db := must(ballpark.Open(added, ballpark.Options{}))
	missing := len(must(db.Tables())) < len(tables)
	for _, table := range tables {
		check(b.plain.Exec(b.ctx, "CREATE OR REPLACE VIEW "+table+" AS "+other.filesOf(table)))
		if missing {
			must(db.Add(b.ctx, table, []string{filepath.Join(other.data, table)}, ballpark.AddOptions{}))
		}
	}
	check(db.Close())
	check(os.RemoveAll(other.store))
	check(os.CopyFS(other.store, os.DirFS(added)))
	run(other.command("check", "--repair")) // a copy is hashed once, which add has spared the store itself
	return &other
}

func (b *bench) filesOf(table string) string {
	return "FROM read_parquet(" + duck.Text(filepath.Join(b.data, table, "*.parquet")) + ")"
}

// round runs each question once more. After each it waits for the process to fall idle, and then asks DuckDB.
func (b *bench) round(questions []*question, session *ballpark.Session) (paused time.Duration) {
	for _, q := range questions {
		sql := q.next()
		var answer *ballpark.Answer
		took := timed(func() { answer = must(session.Query(b.ctx, sql)) })
		paused += timed(func() { waitUntilIdle(processorTime) })
		var exact *duck.Result
		plain := timed(func() { exact = must(b.plain.Query(b.ctx, sql)) })
		_, covered := compare(answer, exact)
		// Those of DuckDB's functions that are themselves approximate differ from run to run.
		wrong := !covered && !strings.Contains(sql, "approx_")
		q.runs = append(q.runs, timing{took, plain, cmp.Or(answer.Stats.Sample, "DuckDB"), wrong})
	}
	return paused
}

// waitUntilIdle returns once a process has all but stopped using the processor.
func waitUntilIdle(processorTime func() time.Duration) {
	const tick = 250 * time.Millisecond
	for busy := tick; busy > tick/20; {
		before := processorTime()
		time.Sleep(tick)
		busy = processorTime() - before
	}
}

// A part is some sections of a suite.
type part struct {
	name        string
	first, last int
}

func reportRounds(title string, suite []*question, parts ...part) {
	heading(title, "query", "DuckDB", "first run", "second", "third", "speed-up", "answered by")
	for _, q := range suite {
		row(q.number, q.last().theirs, q.runs[0].ours, q.runs[1].ours, q.last().ours, q.last().speedUp(), q.last().source)
	}
	for _, part := range append(parts, part{"The whole suite", 1, math.MaxInt}) {
		questions := slices.DeleteFunc(slices.Clone(suite), func(q *question) bool {
			return q.section < part.first || q.section > part.last
		})
		if len(questions) == 0 {
			continue
		}
		var ours, theirs time.Duration
		worst := questions[0]
		excess := func(q *question) float64 {
			return float64(q.runs[0].ours-20*time.Millisecond) / float64(q.runs[0].theirs)
		}
		for _, q := range questions {
			ours += q.runs[0].ours
			theirs += q.runs[0].theirs
			if excess(q) > excess(worst) {
				worst = q
			}
		}
		fmt.Printf("\n%s, third run: %s\n", part.name, summary(questions))
		fmt.Printf("First runs took %.2fx DuckDB's time in all; the worst, query %d, took %.2fx plus 20 ms.\n",
			float64(ours)/float64(theirs), worst.number, excess(worst))
	}
}

// summary describes the last runs of some questions, and any wrong answers in all their runs.
func summary(questions []*question) string {
	var speedUps []float64
	var wrong []int
	fast := 0
	for _, q := range questions {
		speedUps = append(speedUps, q.last().speedUp())
		if q.last().speedUp() >= 5 {
			fast++
		}
		if slices.ContainsFunc(q.runs, func(t timing) bool { return t.wrong }) {
			wrong = append(wrong, q.number)
		}
	}
	return fmt.Sprintf("geometric mean %.1fx; %d of %d at least 5x faster; a wrong bound or group in %d %v.",
		geometricMean(speedUps), fast, len(questions), len(wrong), wrong)
}

func reportLast(title string, questions []*question) {
	heading(title, "query", "DuckDB", "Ballpark", "speed-up", "answered by")
	for _, q := range questions {
		row(q.number, q.last().theirs, q.last().ours, q.last().speedUp(), q.last().source)
	}
	fmt.Printf("\n%s\n", summary(questions))
}

// againstNative times the last run of each question again, on the tables in DuckDB's own format.
func (b *bench) againstNative(questions []*question) {
	native := duck.Open(duck.Config{})
	defer native.Close()
	path := b.data + ".duckdb"
	_, missing := os.Stat(path)
	check(native.Exec(b.ctx, "ATTACH "+duck.Text(path)+" AS native"))
	for _, table := range shop.Tables {
		if missing != nil {
			check(native.Exec(b.ctx, "CREATE TABLE native."+table+" AS "+b.filesOf(table)+"; CHECKPOINT native"))
		}
		check(native.Exec(b.ctx, "CREATE VIEW "+table+" AS FROM native."+table))
	}
	var again []*question
	for _, q := range questions {
		sql, t := q.fills[len(q.runs)-1], q.last()
		must(native.Query(b.ctx, sql)) // brings its columns into memory
		t.theirs = timed(func() { must(native.Query(b.ctx, sql)) })
		again = append(again, &question{number: q.number, runs: []timing{t}})
	}
	reportLast("Third run, against DuckDB's own format", again)
}

// commands starts a process for each question. Its rival starts one too, and reads the files with no store.
func (b *bench) commands(title string, questions []*question) {
	var files []string
	for _, table := range shop.Tables {
		files = append(files, table+" AS NOT MATERIALIZED ("+b.filesOf(table)+")")
	}
	var again []*question
	for _, q := range questions {
		sql := q.next()
		t := timing{ours: run(b.command("query", withError(sql, b.error))), source: "a command"}
		if strings.HasPrefix(sql, "WITH") {
			sql = "FROM (" + sql + ")"
		}
		t.theirs = run(b.plainCommand("WITH " + strings.Join(files, ", ") + " " + sql))
		again = append(again, &question{number: q.number, runs: []timing{t}})
	}
	reportLast(title, again)
}

// ownMemory runs some questions exactly in one process, whose --memory is a quarter of the cache. It needs Linux.
func (b *bench) ownMemory(questions []*question) {
	cached, statements := bytesIn(filepath.Join(b.store, "cache")), ""
	for _, q := range questions {
		statements += q.next() + ";\n"
	}
	cmd := b.command("query", "--memory", fmt.Sprint(cached/4, "B"), "--format", "csv", statements)
	check(cmd.Start())
	anonymous, peak := regexp.MustCompile(`RssAnon:\s*(\d+)`), 0
	for ; ; time.Sleep(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		found := anonymous.FindSubmatch(status)
		if found == nil {
			break
		}
		peak = max(peak, 1024*must(strconv.Atoi(string(found[1]))))
	}
	check(cmd.Wait())
	fmt.Printf("\nWith a cache of %s and --memory %s, the process's own memory peaked at %s.\n",
		render.Bytes(cached), render.Bytes(cached/4), render.Bytes(int64(peak)))
}

func bytesIn(dir string) (total int64) {
	check(filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	}))
	return total
}
