// Package delta reads the log of a Delta Lake table, as its protocol describes it.
package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/source/lake/commit"
	"github.com/ballpark-sql/ballpark/internal/source/object"
)

const logFolder = "_delta_log/"

// logName matches a commit or a checkpoint. It gives the version, what marks a checkpoint, and its number of parts.
var logName = memo.Regexp(`^(\d{20})(?:\.json|(\.checkpoint)(?:\.parquet|\.\d{10}\.(\d{10})\.parquet|\.[0-9a-fA-F-]{36}\.(?:json|parquet)))$`)

// A log is the files that give the newest version: a checkpoint if there is one, and the commits after it.
type log struct {
	folder              *commit.Folder
	checkpoint, commits []object.Info
}

// Open lists a table's log.
func Open(ctx context.Context, folder *commit.Folder) (commit.Log, error) {
	listed, err := folder.List(ctx, logFolder)
	if err != nil {
		return nil, err
	}
	l := &log{folder: folder}
	l.checkpoint, l.commits, err = segment(listed, folder.Root+"/"+logFolder)
	return l, err
}

// segment picks the newest whole checkpoint, and the commits from there on.
func segment(listed []object.Info, prefix string) (checkpoint, commits []object.Info, err error) {
	byVersion, parts := map[int64]object.Info{}, map[[2]int64][]object.Info{}
	newest, from := int64(-1), int64(-1)
	for _, info := range listed {
		name := logName().FindStringSubmatch(strings.TrimPrefix(info.URL, prefix))
		if name == nil {
			continue
		}
		version, err := strconv.ParseInt(name[1], 10, 63)
		if err != nil {
			continue
		}
		newest = max(newest, version)
		if name[2] == "" {
			byVersion[version] = info
			continue
		}
		count, _ := strconv.ParseInt(name[3], 10, 64)
		key := [2]int64{version, count}
		if info.Size > 0 {
			parts[key] = append(parts[key], info)
		}
		if version > from && int64(len(parts[key])) == max(1, count) {
			from, checkpoint = version, parts[key]
		}
	}
	if newest < 0 {
		return nil, nil, errors.New("its log is missing, or has no commit")
	}
	for version := from + 1; version <= newest; version++ {
		info, found := byVersion[version]
		if !found {
			return nil, nil, fmt.Errorf("its log lacks version %d, and has no later checkpoint", version)
		}
		commits = append(commits, info)
	}
	return checkpoint, commits, nil
}

func (l *log) Head() string {
	var names strings.Builder
	for _, info := range slices.Concat(l.checkpoint, l.commits) {
		fmt.Fprintln(&names, info.URL, info.Size, info.Version)
	}
	return catalog.Digest(names.String())
}

func (l *log) Read(ctx context.Context) (*commit.Table, error) {
	var urls []string
	for _, info := range slices.Concat(l.checkpoint, l.commits) {
		urls = append(urls, info.URL)
	}
	files, err := l.readEach(ctx, urls)
	if err != nil {
		return nil, err
	}
	checkpoint := slices.Concat(files[:len(l.checkpoint)]...)
	sidecars, err := l.readSidecars(ctx, checkpoint)
	if err != nil {
		return nil, err
	}
	// What a checkpoint removes is only of use to VACUUM.
	checkpoint = slices.DeleteFunc(append(checkpoint, sidecars...), func(a action) bool { return a.Remove != nil })
	s := replay(append([][]action{checkpoint}, files[len(l.checkpoint):]...))
	schema, err := s.schema()
	if err != nil {
		return nil, err
	}
	live := slices.Collect(maps.Values(s.files))
	table := &commit.Table{Schema: schema, Files: make([]commit.File, len(live))}
	return table, ingest.InParallel(ctx, len(live), func(float64) {}, func(ctx context.Context, i int) (err error) {
		table.Files[i], err = live[i].file(ctx, l.folder)
		return err
	})
}

func (l *log) readSidecars(ctx context.Context, checkpoint []action) ([]action, error) {
	var urls []string
	for _, a := range checkpoint {
		if a.Sidecar != nil { // they always lie in this folder
			name := unescape(a.Sidecar.Path)
			urls = append(urls, l.folder.Root+"/"+logFolder+"_sidecars/"+name[strings.LastIndexByte(name, '/')+1:])
		}
	}
	files, err := l.readEach(ctx, urls)
	return slices.Concat(files...), err
}

// readEach gives the actions of each of some files.
func (l *log) readEach(ctx context.Context, urls []string) ([][]action, error) {
	files := make([][]action, len(urls))
	return files, ingest.InParallel(ctx, len(urls), func(float64) {}, func(ctx context.Context, i int) error {
		read := l.folder.ReadAll
		if strings.HasSuffix(urls[i], ".parquet") {
			read = l.checkpointAsJSON
		}
		text, err := read(ctx, urls[i])
		if err != nil {
			return err
		}
		if files[i], err = parseActions(text); err != nil {
			return fmt.Errorf("%s is malformed: %w", urls[i], err)
		}
		return nil
	})
}

func parseActions(text []byte) (actions []action, err error) {
	for in := json.NewDecoder(bytes.NewReader(text)); ; {
		var a action
		if err := in.Decode(&a); errors.Is(err, io.EOF) {
			return actions, nil
		} else if err != nil {
			return nil, err
		}
		actions = append(actions, a)
	}
}

// checkpointTypes has what is read of each kind of action. A cast goes by name, and gives NULL for a field that is not there.
var checkpointTypes = map[string]string{
	"add": `STRUCT(path VARCHAR, partitionValues MAP(VARCHAR, VARCHAR), deletionVector ` +
		`STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" BIGINT, sizeInBytes BIGINT, cardinality BIGINT))`,
	"metaData": `STRUCT(format STRUCT(provider VARCHAR), schemaString VARCHAR, partitionColumns VARCHAR[], configuration MAP(VARCHAR, VARCHAR))`,
	"protocol": `STRUCT(minReaderVersion BIGINT, readerFeatures VARCHAR[])`,
	"sidecar":  `STRUCT(path VARCHAR)`,
}

// checkpointAsJSON writes the actions of a Parquet file as a commit would have them.
func (l *log) checkpointAsJSON(ctx context.Context, url string) (text []byte, err error) {
	reader, err := l.folder.Parquet(ctx, url)
	if err != nil {
		return nil, err
	}
	columns, err := l.folder.Engine.Describe(ctx, "FROM "+reader)
	if err != nil {
		return nil, err
	}
	var items []string
	for _, column := range columns {
		if wanted, found := checkpointTypes[column.Name]; found {
			items = append(items, fmt.Sprintf("%s: %s::%s", duck.Text(column.Name), duck.Name(column.Name), wanted))
		}
	}
	if items == nil {
		return nil, fmt.Errorf("%s is no checkpoint", url)
	}
	err = l.folder.Engine.Each(ctx, "SELECT to_json({"+strings.Join(items, ", ")+"})::VARCHAR FROM "+reader, func(chunk duck.Chunk) error {
		for row := range chunk.Rows {
			text = append(text, chunk.Columns[0].Bytes(row)...)
		}
		return nil
	})
	return text, err
}
