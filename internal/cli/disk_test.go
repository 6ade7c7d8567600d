//go:build linux

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// onSmallDisk runs a script in a folder with data.csv and tiny.csv, where disk/ is a file system of 4 MB.
// Its mount lies in a namespace of the script's own, which needs no privilege.
func onSmallDisk(t *testing.T, script string) string {
	if exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "true").Run() != nil {
		t.Skip("this system allows no user namespaces")
	}
	const setUp = `mkdir disk; mount -t tmpfs -o size=4m tmpfs disk; export BALLPARK_DB=disk/store
		(echo n; seq 30000) > data.csv; (echo n; seq 3) > tiny.csv
		{ ballpark add big data.csv --budget 500%; ballpark add tiny tiny.csv; ballpark add kept tiny.csv; } > /dev/null 2>&1
		fill() { ! cat /dev/zero >> disk/filler 2> /dev/null; }
	`
	cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "sh", "-ec", setUp+script)
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

func TestDropWorksOnAFullDisk(t *testing.T) {
	slow.Test(t)
	output := onSmallDisk(t, `export TMPDIR=$PWD/disk
		fill; ballpark check; ballpark drop tiny
		fill; rm disk/store/manifest.spare.json; fill; ballpark drop big
		echo after; ballpark check; ballpark query --format csv 'SELECT sum(n) FROM kept'; ls disk/store/copies | wc -l`)
	_, after, _ := strings.Cut(output, "after\n")
	if !strings.HasPrefix(after, "the store: sound\nkept: sound\nsum(n)\n6\n") || !strings.HasSuffix(after, "\n1\n") {
		t.Error(output)
	}
}

func TestCheckWorksOnAReadOnlyStore(t *testing.T) {
	slow.Test(t)
	output := onSmallDisk(t, `mount -o remount,bind,ro disk; ballpark check
		mount -o remount,bind,rw disk; rm disk/store/lock disk/store/samples/*/steps-*; mount -o remount,bind,ro disk
		if ballpark check big || ballpark check --repair; then exit 1; fi`)
	for _, want := range []string{
		"the store: sound\nbig: sound\nkept: sound\ntiny: sound\n", "is missing\n", "big has", "read-only file system",
	} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}

func TestSpillsArePrivateAndDoNotOutliveAKill(t *testing.T) {
	temp := t.TempDir()
	query := func(sql string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "ballpark", "query", "--db", t.TempDir(), "--threads", "1", "--memory", "200MB", sql)
		cmd.Env = append(os.Environ(), "TMPDIR="+temp)
		return cmd
	}
	spiller := query("SELECT hash(i) AS h FROM range(2000000000) r(i) ORDER BY h")
	if err := spiller.Start(); err != nil {
		t.Fatal(err)
	}
	var spills []string
	for ; spills == nil; time.Sleep(5 * time.Millisecond) { // the test's own timeout is the limit
		spills, _ = filepath.Glob(filepath.Join(temp, "*", "*"))
	}
	folder := filepath.Dir(spills[0])
	// The first version's folders have no lock, so only their age tells.
	recent, old := filepath.Join(temp, "ballpark-0123456789abcdef"), filepath.Join(temp, "ballpark-fedcba9876543210")
	for _, err := range []error{
		os.Mkdir(recent, 0o755), os.Mkdir(old, 0o755), os.Chtimes(old, time.Time{}, time.Now().AddDate(0, 0, -2)),
		query("SELECT 1").Run(),
	} {
		if err != nil {
			t.Error(err)
		}
	}
	for _, path := range []string{folder, recent} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("a folder in use is gone or open: %v, %v", info, err)
		}
	}

	_ = spiller.Process.Kill()
	_ = spiller.Wait()
	err := query("SELECT 1").Run()
	if left, _ := filepath.Glob(filepath.Join(temp, "*")); err != nil || len(left) != 1 || left[0] != recent {
		t.Errorf("%v, and %q are left", err, left)
	}
}
