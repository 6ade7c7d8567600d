package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/chart"
	"github.com/ballpark-sql/ballpark/internal/ui/export"
)

func extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// formatsByExtension is keyed by what extension gives.
var formatsByExtension = map[string]string{
	"csv": "csv", "json": "json", "jsonl": "json", "ndjson": "json", "md": "markdown", "markdown": "markdown",
	"parquet": export.Parquet, "parq": export.Parquet, "pq": export.Parquet, "arrow": export.Arrow, "arrows": export.Arrow,
}

// foreignExtensions promise a format or a compression that Ballpark does not write.
var foreignExtensions = strings.Fields(`feather ipc orc avro tsv tab psv geojson
	xls xlsx ods db duckdb sqlite sqlite3 html htm xml yaml yml jpg jpeg gif webp eps
	gz zst zstd bz2 xz lz4 br snappy zip tar tgz 7z`)

// checkExtension refuses a name that promises another format than the one, of text or of a chart, to be written.
func checkExtension(path, format string) error {
	kind := extension(path)
	promised := formatsByExtension[kind]
	switch isChart := slices.Contains(chart.Formats(), kind); {
	case slices.Contains(foreignExtensions, kind):
		return fmt.Errorf("cannot write %s: Ballpark does not write .%s files; name a .parquet, .arrow, .csv, .json, .md or .txt file",
			path, kind)
	case isChart && kind != format:
		return fmt.Errorf("cannot write %s in the format %s: .%s is for a chart, which --chart draws",
			path, format, kind)
	case !isChart && cmp.Or(promised, format) != format:
		return fmt.Errorf("cannot write %s in the format %s: .%s is for %s", path, format, kind, promised)
	}
	return nil
}

// checkOutput refuses to write a format to a path if that would change a table or the store, or belie the file's name.
func checkOutput(db *ballpark.DB, path, format string) error {
	target, err := db.CheckOutput(path)
	if err != nil {
		return err
	}
	if strings.HasPrefix(path, "/dev/") { // whoever opened the stream chose its file
		return nil
	}
	return cmp.Or(checkExtension(path, format), checkExtension(target, format))
}
