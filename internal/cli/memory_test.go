//go:build linux

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// Without the cap, the exact query here takes nearly twice as much.
func TestAQuerySpillsToKeepWithinItsMemory(t *testing.T) {
	slow.Test(t)
	const most = 300_000_000
	spill := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "ballpark", "query", "--db", t.TempDir(), "--threads", "1", "--memory", fmt.Sprint(most), "--format", "csv",
		"SELECT count(*), sum(n) FROM (SELECT i, i + 1 AS j, i + 2 AS k, hash(i) AS h, count(*) AS n FROM range(8000000) r(i) GROUP BY ALL)")
	cmd.Env = append(os.Environ(), "TMPDIR="+spill)
	if output, err := cmd.Output(); err != nil || !strings.Contains(string(output), "8000000,8000000") {
		t.Fatalf("%s, %v", output, err)
	}
	left, _ := os.ReadDir(spill)
	if peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10; peak > most || len(left) > 0 {
		t.Errorf("it took %d bytes, and left %v", peak, left)
	}
}
