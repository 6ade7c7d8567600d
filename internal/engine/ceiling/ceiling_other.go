//go:build !linux

package ceiling

// Set does nothing on this system.
func Set(int64) {}

// Used is 0 on this system.
func Used() int64 { return 0 }
