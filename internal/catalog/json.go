package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
)

// The store's JSON files are objects whose first member is the checksum of all the text after it.
const (
	checksumOpening = `{"checksum":"`
	checksumClosing = `",`
	draftSuffix     = ".tmp"
)

var errChecksum = errors.New("it does not match its checksum")

func encode(object any) ([]byte, error) {
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	return append([]byte(checksumOpening+checksum(xxhash.Sum64(text[1:]))+checksumClosing), text[1:]...), nil
}

// decode also takes text with no checksum, as an edit by hand needs. That must have no unknown member,
// which is what damage to the checksum's name would leave.
func decode(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if rest, summed := bytes.CutPrefix(text, []byte(checksumOpening)); !summed {
		decoder.DisallowUnknownFields()
	} else if sum, members, _ := bytes.Cut(rest, []byte(checksumClosing)); Checksum(sum) != checksum(xxhash.Sum64(members)) {
		return errChecksum
	}
	return decoder.Decode(into)
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return decode(text, into)
}

// writeJSON replaces files, durably and each in one step. It calls ready once nothing more needs room on the disk.
func writeJSON(object any, ready func() error, paths ...string) error {
	text, err := encode(object)
	if err != nil {
		return err
	}
	suffix := "." + NewName() + draftSuffix
	for _, path := range paths {
		defer Remove(path + suffix)
		if err := os.WriteFile(path+suffix, text, fileMode); err != nil {
			return err
		} else if err := flush(path + suffix); err != nil {
			return err
		}
	}
	if ready != nil {
		if err := ready(); err != nil {
			return err
		}
	}
	for _, path := range paths {
		if err := os.Rename(path+suffix, path); err != nil {
			return err
		}
	}
	flushFolder(filepath.Dir(paths[0]))
	return nil
}

// flush waits until a file is on disk.
func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("cannot finish writing: %w", err)
	}
	return nil
}

// flushFolder makes a folder's list of names durable, which not every system can do.
func flushFolder(path string) { _ = flush(path) }
