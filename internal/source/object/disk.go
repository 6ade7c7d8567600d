package object

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"syscall"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// A diskStore reads this machine's files. Their URLs are their paths.
type diskStore struct{}

func onDisk(err error) error {
	if err == nil {
		return nil
	}
	return final{catalog.Cause(err)}
}

func (diskStore) stat(_ context.Context, path string) (Info, error) {
	file, err := os.Stat(path)
	if err == nil && !file.Mode().IsRegular() {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Info{}, onDisk(err)
	}
	return Info{path, file.Size(), strconv.FormatInt(file.ModTime().UnixNano(), 10), file.ModTime()}, nil
}

// list passes over links to folders.
func (s diskStore) list(ctx context.Context, folder, _ string) (all []Info, _ string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var info Info
			if info, err = s.stat(ctx, folder+name); err == nil {
				all = append(all, info)
			}
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			return nil
		}
		return err
	})
	return all, "", onDisk(err)
}

func (diskStore) open(_ context.Context, info Info, from, _ int64) (io.ReadCloser, error) {
	file, err := os.Open(info.URL)
	if err != nil {
		return nil, onDisk(err)
	}
	if _, err := file.Seek(from, io.SeekStart); err != nil {
		return nil, onDisk(errors.Join(err, file.Close()))
	}
	return file, nil
}
