//go:build linux || darwin

package cache

import (
	"os"

	"golang.org/x/sys/unix"
)

func mapFile(file *os.File, size int) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
}

func unmap(data []byte) { _ = unix.Munmap(data) }

// spareBytes is how much more the cache may take of a folder's disk. It is negative if the disk is too full already.
func spareBytes(dir string) int64 {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil {
		return 0
	}
	block := uint64(disk.Bsize)
	return int64(disk.Bavail*block) - int64(min(disk.Blocks*block/10, freeBytes))
}
