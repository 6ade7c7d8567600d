package kernel

import "golang.org/x/sys/unix"

// adviseHuge is only a hint, so its failure does not matter.
func adviseHuge(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
