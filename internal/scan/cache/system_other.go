//go:build !linux && !darwin

package cache

import (
	"errors"
	"os"
)

// On this system the cache has no room, and so stays empty.

func mapFile(*os.File, int) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmap([]byte) {}

func spareBytes(string) int64 { return 0 }
