//go:build !unix

package scratch

import "os"

// owned is always true, since each user has a temporary folder of their own.
func owned(os.FileInfo) bool { return true }
