package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// takeParquet sorts the Parquet files into known, fresh and gone. One is known
// while it has the same path, stamp and partition.
func (s *survey) takeParquet(ctx context.Context) error {
	recorded := map[string]catalog.File{}
	for _, file := range s.table.Files {
		if file.Origin == "" {
			recorded[file.Path] = file
		}
	}
	misread, err := s.recheckParquet(ctx, recorded)
	if err != nil {
		return err
	}
	for _, e := range s.listing.Entries {
		if e.Format != Parquet {
			continue
		}
		file, replaces := recorded[e.Path]
		delete(recorded, e.Path)
		file.Via = e.Via
		if replaces && file.Stamp == e.Stamp && file.Partition == e.Partition && !misread[e.Path] {
			s.keep(file)
			continue
		}
		if file.Stamp != e.Stamp {
			file = s.earlier[e.Path]
		}
		if file.Stamp != e.Stamp {
			file, err = inspect(ctx, s.engine, e.file())
			// To leave out a file that is being rewritten would lose rows that the table has.
			if errors.Is(err, errCutShort) && recent(e) && !replaces && !s.addition.names(e.Path) {
				s.postpone(e)
				continue
			} else if err != nil {
				return err
			}
		}
		file.Partition = e.Partition
		s.add(file)
	}
	for _, file := range s.table.Files {
		if _, unlisted := recorded[file.Path]; unlisted && file.Origin == "" {
			s.now.Gone = append(s.now.Gone, file)
		}
	}
	return nil
}

var errCutShort = errors.New("it is cut short, still being written, or not a Parquet file")

// inspect fills in what a Parquet file says of itself.
func inspect(ctx context.Context, engine *duck.Engine, file catalog.File) (catalog.File, error) {
	reader := catalog.Files{file}.Reader()
	columns, err := engine.Describe(ctx, "FROM "+reader)
	if err == nil {
		err = duck.CheckWidth(len(columns))
	}
	var rows [][]any
	if err == nil {
		rows, err = engine.Rows(ctx, "SELECT count(*) FROM "+reader)
	}
	if err == nil {
		err = findFineTimes(ctx, engine, reader, columns)
	}
	stamp := file.Stamp
	if !file.Pinned() {
		var missing error
		stamp, missing = catalog.StampOf(file.Path)
		err = cmp.Or(missing, err)
	}
	if failure, ok := errors.AsType[*duck.Error](err); ok && failure.Cause != nil {
		return file, failure.Cause
	} else if err != nil {
		if strings.Contains(err.Error(), "magic bytes") || strings.Contains(err.Error(), "too small") {
			err = errCutShort
		}
		return file, fmt.Errorf("cannot read %s: %w", file.Name(), catalog.Cause(err))
	}
	file.Bytes = stamp.Size
	file.Rows, _ = rows[0][0].(int64)
	return withColumns(file, columns), nil
}

func withColumns(file catalog.File, columns []duck.Column) catalog.File {
	file.Layout, file.Columns = catalog.LayoutOf(columns), &columns
	return file
}

// findFineTimes marks the columns of times with a zone that microseconds cannot hold.
func findFineTimes(ctx context.Context, engine *duck.Engine, reader string, columns []duck.Column) error {
	for i, column := range columns {
		if column.Type != catalog.Nanoseconds {
			continue
		}
		sql := fmt.Sprintf("SELECT 1 FROM %s WHERE epoch_ns(%s) %% 1000 <> 0 LIMIT 1", reader, duck.Name(column.Name))
		rows, err := engine.Rows(ctx, sql)
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			columns[i].Type = catalog.FineNanoseconds
		}
	}
	return nil
}

// Unreadable explains a failure to read some files. DuckDB does not always say
// which file is damaged, so it reads each in turn to find out.
func Unreadable(ctx context.Context, engine *duck.Engine, files catalog.Files, failure error) error {
	for _, file := range files {
		if catalog.IsURL(file.Path) { // that would fetch the whole table
			continue
		}
		err := engine.Exec(ctx, "SELECT max(hash(COLUMNS(*))) FROM "+catalog.Files{file}.Reader())
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("cannot read %s: %w", file.Path, err)
		}
	}
	return failure
}

// Unchanged reports an error if a Parquet file is no longer as it was recorded.
func Unchanged(files catalog.Files) error {
	for _, file := range files {
		if file.Origin != "" || file.Pinned() {
			continue
		}
		if err := unchanged(file.Path, file.Stamp); err != nil {
			return err
		}
	}
	return files.Seals().Verify()
}

var errChanged = errors.New("changed while it was being read; try again when it is finished")

func unchanged(path string, stamp catalog.Stamp) error {
	if now, _ := catalog.StampOf(path); now != stamp {
		return fmt.Errorf("%s %w", path, errChanged)
	}
	return nil
}
