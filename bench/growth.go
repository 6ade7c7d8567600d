package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A dimension is one way in which a job can grow tenfold.
type dimension struct {
	name  string
	small int
	// table gives the rows at a size, the number of files, and the columns besides k and x.
	table func(size int) (rows, files int, more string)
	// groups is the key of the query.
	groups string
}

var dimensions = []dimension{
	{"rows", 2_000_000, func(rows int) (int, int, string) { return rows, 1, "" }, "k"},
	{"files", 1000, func(files int) (int, int, string) { return 1000 * files, files, "" }, "k"},
	{"columns", 50, func(columns int) (int, int, string) {
		var more strings.Builder
		for c := range columns - 2 {
			kinds := []string{", hash(i * 512 + %d) %% 100000 / 100 AS c%[1]d", ", 'v' || hash(i * 512 + %d) %% 30 AS c%[1]d"}
			fmt.Fprintf(&more, kinds[c%2], c)
		}
		return 200_000, 1, more.String()
	}, "k"},
	{"groups", 100_000, func(groups int) (int, int, string) {
		return 10 * groups, 1, fmt.Sprintf(", hash(i + 1) %% %d AS g", groups)
	}, "g"},
}

// A cost is what a process took. Unlike its time on the clock, neither depends much on what else runs.
type cost struct {
	cpu    time.Duration
	memory int64
}

// A process starts with its parent's peak memory for its own, so a fresh and small one must be the
// parent. After meterWord, the arguments are a command to run, whose cost it prints.
const meterWord = "meter"

func init() {
	if len(os.Args) > 2 && os.Args[1] == meterWord {
		cmd := exec.Command(os.Args[2], os.Args[3:]...)
		cpu := cpuOf(cmd)
		fmt.Println(int64(cpu), peakMemory(cmd.ProcessState))
		os.Exit(0)
	}
}

// growth runs add and query on jobs of two sizes.
func (b *bench) growth() {
	heading("Growth at ten times the job", "of", "command", "CPU time", "ratio", "peak memory", "ratio")
	for n, d := range dimensions {
		if !b.chosen(n + 1) {
			continue
		}
		small, large := b.costs(d, d.small), b.costs(d, 10*d.small)
		for i, command := range []string{"add", "query, estimated", "query, exact"} {
			from, to := small[i], large[i]
			row(fmt.Sprintf("%s → %s %s", render.Count(int64(d.small)), render.Count(int64(10*d.small)), d.name), command,
				render.Duration(from.cpu)+" → "+render.Duration(to.cpu), float64(to.cpu)/float64(from.cpu),
				render.Bytes(from.memory)+" → "+render.Bytes(to.memory), float64(to.memory)/float64(from.memory))
		}
	}
}

// costs makes a table, and gives the cost of adding it, and of a query with ERROR WITHIN and without.
func (b *bench) costs(d dimension, size int) (costs []cost) {
	dir, remove := b.scratch()
	defer remove()
	data := filepath.Join(dir, "data")
	check(os.Mkdir(data, 0o777))
	rows, files, more := d.table(size)
	for f := range files {
		check(b.plain.Exec(b.ctx, fmt.Sprintf("COPY (SELECT 'k' || i %% 10 AS k, hash(i) / 1e17 AS x%s FROM range(%d, %d) r(i)) TO %s",
			more, f*rows/files, (f+1)*rows/files, duck.Text(filepath.Join(data, fmt.Sprint(f, ".parquet"))))))
	}
	measure := func(args ...string) (c cost) {
		meter := exec.Command(must(os.Executable()),
			append([]string{meterWord}, b.command(append(args, "--db", filepath.Join(dir, "store"))...).Args...)...)
		meter.Stderr = os.Stderr
		must(fmt.Sscan(string(must(meter.Output())), &c.cpu, &c.memory))
		return c
	}
	costs = append(costs, measure("add", "t", data, "--budget", "20%", "--seed", "1"))
	sql := fmt.Sprintf("SELECT %s, avg(x) FROM t GROUP BY 1", d.groups)
	for _, clause := range []string{" ERROR WITHIN " + b.error, ""} {
		costs = append(costs, measure("query", "--output", filepath.Join(dir, "answer.csv"), sql+clause))
	}
	return costs
}
