package server_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/server/postgres/pgcatalog"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// replay runs a script of statements, each on a line and followed by an indented one with its outcome.
// If update is set it writes the outcomes that it gets.
func replay(t *testing.T, path string, update bool, run func(sql string) string) {
	lines := strings.Split(string(must(os.ReadFile(path))), "\n")
	var written []string
	for i, line := range lines {
		if !strings.HasPrefix(line, "  =>") {
			written = append(written, line)
		}
		if line == "" || line[0] == '#' || line[0] == ' ' {
			continue
		}
		got := strings.TrimRight("  => "+run(line), " ")
		written = append(written, got)
		if !update && lines[i+1] != got {
			t.Errorf("%s:%d: %s\n got%s\nwant%s", path, i+1, line, got, lines[i+1])
		}
	}
	if update {
		must(0, os.WriteFile(path, []byte(strings.Join(written, "\n")), 0o666))
	}
}

var updating = os.Getenv("UPDATE") != ""

// The outcomes in meaning.txt are those of a real PostgreSQL, from which UPDATE=1 takes them anew.
func TestSQLMeansWhatItDoesInPostgres(t *testing.T) {
	slow.Test(t)
	t.Run("PostgreSQL", func(t *testing.T) {
		oracle := newOracle(t)
		replay(t, "testdata/meaning.txt", updating, func(sql string) string { return ask(t, oracle, sql).String() })
	})
	t.Run("Ballpark", func(t *testing.T) {
		conn := newMixedLab(t)
		replay(t, "testdata/meaning.txt", false, func(sql string) string { return ask(t, conn, sql).String() })
	})
}

// These scripts have what is refused, DuckDB's own syntax, and what the tools need of the catalog.
func TestScriptsOverPostgres(t *testing.T) {
	slow.Test(t)
	conn := newMixedLab(t)
	for _, name := range []string{"tools", "refused", "duckdb"} {
		replay(t, "testdata/"+name+".txt", updating, func(sql string) string {
			o := ask(t, conn, sql)
			if failure, failed := errors.AsType[*pgconn.PgError](o.err); failed {
				message, _, _ := strings.Cut(failure.Message, "\n")
				return o.String() + ": " + message
			}
			return o.String()
		})
	}
}

// A grammar has the ways to write each kind of expression or query. Its leaves come first.
type grammar map[string]struct{ leaves, branches []string }

var hole = regexp.MustCompile(`<([a-z]+)>`)

func readGrammar(path string) grammar {
	g := grammar{}
	for _, section := range strings.Split(string(must(os.ReadFile(path))), "\n\n")[1:] {
		kind, body, _ := strings.Cut(section, ":\n")
		ways := g[kind]
		for way := range strings.SplitSeq(strings.ReplaceAll(strings.TrimSpace(body), "\n", " ¦ "), " ¦ ") {
			if way = strings.TrimSpace(way); hole.MatchString(way) {
				ways.branches = append(ways.branches, way)
			} else {
				ways.leaves = append(ways.leaves, way)
			}
		}
		g[kind] = ways
	}
	return g
}

func (g grammar) draw(rng *rand.Rand, kind string, depth int) string {
	ways := g[kind].branches
	if g[kind].leaves != nil && (ways == nil || depth <= 0 || rng.IntN(5) == 0) {
		ways = g[kind].leaves
	}
	return hole.ReplaceAllStringFunc(ways[rng.IntN(len(ways))], func(inner string) string {
		return g.draw(rng, strings.Trim(inner, "<>"), depth-1)
	})
}

// Random queries give what PostgreSQL gives, or an error. BALLPARK_SEED and BALLPARK_QUERIES choose others, and more.
func TestRandomQueriesAgreeWithPostgres(t *testing.T) {
	slow.Test(t)
	oracle, conn, g := newOracle(t), newMixedLab(t), readGrammar("testdata/grammar.txt")
	rng := rand.New(rand.NewPCG(uint64(must(strconv.Atoi(cmp.Or(os.Getenv("BALLPARK_SEED"), "1")))), 0))
	var equal, refused, mistaken int
	for range must(strconv.Atoi(cmp.Or(os.Getenv("BALLPARK_QUERIES"), "1500"))) {
		sql := g.draw(rng, "query", 2+rng.IntN(3))
		want := ask(t, oracle, sql)
		if want.err != nil {
			mistaken++
			continue
		}
		got := ask(t, conn, sql)
		if got.err != nil {
			refused++
			t.Logf("%s\n%v", sql, got.err)
		} else if difference := got.difference(want); difference != "" {
			t.Errorf("%s\nDIFFERS: %s", sql, difference)
		} else {
			equal++
		}
	}
	t.Logf("%d were equal, %d were refused, and PostgreSQL failed on %d", equal, refused, mistaken)
	if refused*25 > equal || mistaken*4 > equal {
		t.Error("too few were compared")
	}
}

// A function that both engines have must not keep DuckDB's meaning by oversight.
func TestEverySharedFunctionIsTranslated(t *testing.T) {
	slow.Test(t)
	oracle, engine := newOracle(t), duck.Open(duck.Config{})
	defer engine.Close()
	var ours []string
	for _, row := range must(engine.Rows(t.Context(), "SELECT DISTINCT lower(function_name) FROM duckdb_functions()")) {
		ours = append(ours, row[0].(string))
	}
	tableFunctions := []string{"json_each", "pg_timezone_names"}
	for _, row := range ask(t, oracle, "SELECT DISTINCT proname FROM pg_proc").rows {
		name := string(row[0])
		if slices.Contains(ours, name) && !pgsql.Translates(name) && pgcatalog.Functions()[name] == nil && !slices.Contains(tableFunctions, name) {
			t.Errorf("%s has no translation", name)
		}
	}
}
