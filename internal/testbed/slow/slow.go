// Package slow marks the tests that go test -short leaves out.
//
// A short run should end within a minute on two cores, so a test is slow if it takes about a second
// of processor time or more. The exceptions are the few that are their package's main test.
package slow

import (
	"os"
	"testing"
)

// Test skips the test in a short run.
func Test(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// Needs gives a variable of the environment, which holds what some command prints.
// Without it the test is skipped, or in CI fails.
func Needs(t testing.TB, variable, command string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" && os.Getenv("BALLPARK_REQUIRE_CLIENTS") != "" {
		t.Fatalf("%s is not set", variable)
	} else if value == "" {
		t.Skipf("%s is not set; see `%s`", variable, command)
	}
	return value
}
