package ballpark

import (
	"os"

	"github.com/ballpark-sql/ballpark/internal/source/ingest"
)

// CheckOutput returns an error if writing a file would change the store or one of its tables: if the
// path leads, through any links, to a table's file, into the store, or to where a table finds new files.
// Otherwise it gives the file that would be written.
func (db *DB) CheckOutput(path string) (target string, err error) {
	existing, _ := os.Stat(path)
	if existing != nil && !existing.Mode().IsRegular() { // such as a pipe
		return path, nil
	}
	manifest, err := db.manifest()
	if err != nil {
		return "", err
	}
	target, err = ingest.CheckOutput(db.store, manifest.Tables, path, existing)
	if err != nil {
		return "", public(err, CodeArgument)
	}
	return target, nil
}
