//go:build !linux && !darwin

package fetch

func freeBytes(string) int64 { return 0 }
