//go:build unix

package cli

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"

	"github.com/ballpark-sql/ballpark/internal/testbed/events"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// A console is a shell running in an emulated terminal.
type console struct {
	*testing.T
	process  *exec.Cmd
	keyboard *os.File
	screen   vt10x.Terminal
}

const (
	ctrlC, ctrlD, ctrlL, up = "\x03", "\x04", "\x0c", "\x1b[A"
	// ready matches a screen that ends in an empty prompt.
	ready = `\nballpark>$`
)

func openConsole(t *testing.T, dir string, width, height int) *console {
	c := &console{T: t, screen: vt10x.New(vt10x.WithSize(width, height))}
	c.process = exec.CommandContext(t.Context(), "ballpark", "shell", "--db", dir, "--threads", "1")
	c.process.Dir, c.process.Env = dir, append(os.Environ(), "HOME="+dir, "TERM=xterm", "PAGER=tail -n 2", "VISUAL=sed -i s/max/min/")
	var err error
	if c.keyboard, err = pty.StartWithSize(c.process, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = c.process.Wait(), c.keyboard.Close() })
	go func() {
		for output := bufio.NewReader(c.keyboard); c.screen.Parse(output) == nil; {
			continue
		}
	}()
	c.expect("", ready)
	return c
}

// expect types keys, waits until the screen matches a pattern, and returns the screen.
func (c *console) expect(keys, pattern string) string {
	c.Helper()
	if _, err := io.WriteString(c.keyboard, keys); err != nil {
		c.Fatal(err)
	}
	padding, wanted := regexp.MustCompile(`(?m) +$`), regexp.MustCompile("(?s)"+pattern)
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		text := strings.TrimRight(padding.ReplaceAllString(c.screen.String(), ""), "\n")
		if wanted.MatchString(text) {
			return text
		} else if time.Since(start) > time.Minute {
			c.Fatalf("after %q, the screen never matched %q:\n%s", keys, pattern, text)
		}
	}
}

func TestShell(t *testing.T) {
	slow.Test(t)
	dir := t.TempDir()
	if err := events.Generate(t.Context(), filepath.Join(dir, "data"), 400_000, func(float64) {}); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("ballpark", "add", "events", filepath.Join(dir, "data"), "--db", dir, "--budget", "50%", "--seed", "1").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	t.Run("edits, completes and remembers", func(t *testing.T) {
		c := openConsole(t, dir, 80, 14)
		c.expect(`\help`+"\r", `Ctrl-C stops.*`+ready) // the prompt is now at the bottom
		c.expect("SELECT os, avg(lat\t)\rFROM ev\t\rWHERE ci\t <> 'grö;ße'\rAND c\t", `\nballpark> SELECT os, avg\(latency\)\n +FROM events\n +WHERE city <> 'grö;ße'\n +AND c\ncountry, city, cdn,`)
		c.expect("dn <> '' GROUP BY os ERROR WITHIN 5%;\r", `\nandroid +\d+\.\d ± \d\.\d\n.*7 rows, estimated.*`+ready)
		c.expect(`\save os.csv`+"\r", `Saved os.csv`+ready)
		if saved, _ := os.ReadFile(filepath.Join(dir, "os.csv")); !strings.HasPrefix(string(saved), "os,avg(latency)\nandroid,") {
			t.Errorf("saved %q", saved)
		}
		c.expect("SELECT nonsense", `nonsense$`)
		c.expect(ctrlC, ready)
		c.expect(ctrlD, "")
		if err := c.process.Wait(); err != nil {
			t.Error(err)
		}

		c = openConsole(t, dir, 80, 24)
		c.expect(`\verify`+"\r", `will be checked.*`+ready)
		c.expect(up+up+up, `ballpark> SELECT os, avg\(latency\)\n +FROM events\n`)
		c.expect("\r", `real error.*verified: `)
	})

	t.Run("sharpens in place and keeps the answer", func(t *testing.T) {
		c := openConsole(t, dir, 120, 24)
		// Each row takes so long to test that the table outlasts the test.
		c.expect("SELECT os, avg(latency) FROM events WHERE sha256(repeat(ts::TEXT, 2000)) > '0' GROUP BY os WITHIN 1 HOUR;\r", `android +[\d.]+ ± .*Ctrl-C keeps this answer`)
		screen := c.expect(ctrlC, `android +[\d.]+ ± .*note: stopped early.*`+ready)
		if strings.Count(screen, "android") != 1 || strings.Contains(screen, "Ctrl-C") {
			t.Errorf("a frame was left behind:\n%s", screen)
		}
		c.expect(ctrlL+"SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 0; SELECT 'later';\r", `Ctrl-C stops`)
		c.expect(ctrlC, `'later';\nStopped before there was an answer.`+ready)
		c.expect("SELECT 6 * 7;\r", `\n +42\n`)
	})

	t.Run("adds, includes, edits and reads the last answer", func(t *testing.T) {
		for name, text := range map[string]string{
			"my rates.csv": "day;rate\n01/02/2024;5\n01/03/2024;7\n",
			"views.sql":    "\ufeffCREATE TEMP VIEW high AS\r\nFROM rates WHERE rate > 1;\r\nSELECT nope;\r\nSELECT 'later'",
		} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		t.Cleanup(func() { _ = exec.Command("ballpark", "drop", "rates", "--db", dir).Run() })
		c := openConsole(t, dir, 100, 40)
		c.expect(`\add rates`+"\r", `needs a table name and at least one path`+ready)
		c.expect(`\add rates 'my rates.csv' --date-format %d/%m/%Y`+"\r", `rates has 2 rows.*day +DATE.*`+ready)
		c.expect(`\i ~/views.sql`+"\r", `"nope".*views.sql stopped at its\sstatement 2.`+ready)
		c.expect(ctrlL+"SELECT max(rate) AS r FROM hi\t;\r", `FROM high;.*\n7\n.*`+ready)
		c.expect(`\e`+"\r", `\nSELECT min\(rate\) AS r FROM high;.*\n5\n.*`+ready)
		c.expect("SELECT r * 2 AS r FROM _; SELECT r + 1 AS r FROM _;\r", `\n10\n.*\n11\n1 row, exact.*`+ready)

		c.expect(ctrlL+"SELECT os, avg(latency) AS a FROM events GROUP BY os ERROR WITHIN 5%;\r", `7 rows, estimated.*`+ready)
		c.expect(`\save os.parquet`+"\r", `Saved os.parquet`+ready)
		c.expect("CREATE TEMP VIEW inside AS SELECT bool_and(a BETWEEN a_lower AND a_upper) AS ok FROM _; FROM inside;\r",
			`\ntrue\n1 row, computed from estimates, with no bounds.*`+ready)
		c.expect("SELECT count(a_upper) AS n FROM 'os.parquet';\r", `\n7\n1 row, exact.*`+ready)
	})

	t.Run("fits the screen, and keeps data as text", func(t *testing.T) {
		c := openConsole(t, dir, 40, 70)
		c.expect("SELECT range AS n, repeat('x', 99) AS x FROM range(1000);\r", `\n49  x{35}…\nNot shown: 950 more rows, the ends of\slong text.*`+ready)
		c.expect(`\more`+"\r", `\n999  x.*`+ready)
		c.expect(ctrlL+"SELECT (chr(27) || '[2J')::INT;\r", `error: .*\\x1b\[2J.*`+ready)
		c.expect(`\nope`+"\r", `there is no command \\nope.*`+ready)
		if err := c.process.Process.Signal(syscall.SIGTERM); err != nil || c.process.Wait() != nil {
			t.Errorf("the shell did not end cleanly: %v, %v", err, c.process.ProcessState)
		}
	})
}

func TestAnOpenHistoryIsMadePrivate(t *testing.T) {
	dir := t.TempDir()
	history := filepath.Join(dir, ".ballpark_history")
	if err := os.WriteFile(history, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	openConsole(t, dir, 80, 24)
	if info, err := os.Stat(history); err != nil || info.Mode().Perm() != 0o600 {
		t.Error(info, err)
	}
}
