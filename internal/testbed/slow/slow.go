// Package slow marks the tests that go test -short leaves out.
//
// A short run should end within a minute on two cores, so a test is slow if it takes about a second
// of processor time or more. The exceptions are the few that are their package's main test.
package slow

import "testing"

// Test skips the test in a short run.
func Test(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}
