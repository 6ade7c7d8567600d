package cli

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ballpark": func() { os.Exit(Main()) }})
}

// The scripts run the command as a user would. UPDATE=1 regenerates compared files.
func TestScripts(t *testing.T) {
	slow.Test(t)
	testscript.Run(t, testscript.Params{Dir: "testdata", UpdateScripts: os.Getenv("UPDATE") != "", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// status N args… runs ballpark and demands that exit status.
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			if err := ts.Exec("ballpark", args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
				ts.Fatalf("got %v, want exit status %s", err, args[0])
			}
		},
	}})
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, cmd := range newRoot().Commands() {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	}
}

func TestStatementsRunAsTheyArrive(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "ballpark", "query", "--format", "json", "--db", t.TempDir())
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(out)
	for _, n := range []string{"41", "42"} {
		_, _ = in.Write([]byte("SELECT " + n + ";"))
		if line, err := lines.ReadString('\n'); err != nil || !strings.Contains(line, `"rows":[[`+n+`]]`) {
			t.Errorf("%q, %v", line, err)
		}
	}
	_ = in.Close()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}
