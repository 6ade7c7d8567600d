//go:build !linux

package mount

// Supported says whether DuckDB can read mounted files on this system.
const Supported = false
