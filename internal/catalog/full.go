package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// isFull reports whether an error says that the disk, or the user's share of it, has no room.
func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// commitDrop stores a manifest that has lost tables, on a disk with no room for a new file.
// Dropping is how a user makes room, so it must not need any.
func (w *Writer) commitDrop(stored Manifest) error {
	err := w.overwrite(stored)
	if !isFull(err) {
		return err
	}
	// Some file systems need room even to overwrite. Samples can be built again if this fails too.
	used := w.Store.used(w.Manifest)
	for _, table := range w.found {
		if dir := w.Store.Version(table.Samples).Dir; table.Samples != "" && !used[dir] {
			_ = os.RemoveAll(dir)
		}
	}
	return w.replace(stored)
}

// overwrite writes the manifest and its spare in the blocks that they have. While one is torn, its
// checksum fails and readers take the other. So one that is damaged already goes first.
func (w *Writer) overwrite(stored Manifest) error {
	text, err := encode(stored)
	if err != nil {
		return err
	}
	names := []string{spareName, manifestName}
	if _, err := w.Store.read(manifestName); err != nil {
		slices.Reverse(names)
	}
	for _, name := range names {
		file, err := os.OpenFile(filepath.Join(w.Store.Dir, name), os.O_WRONLY|os.O_CREATE, fileMode)
		if err != nil {
			return err
		}
		_, err = file.Write(text)
		if err == nil {
			err = file.Truncate(int64(len(text)))
		}
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
