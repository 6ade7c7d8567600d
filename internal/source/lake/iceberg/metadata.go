// Package iceberg reads the metadata of an Apache Iceberg table, as versions 1 to 3 of its specification describe it.
//
// Only a catalog knows for sure which metadata file is current. Without one it is the file of the highest
// version in the table's folder. Where that is in doubt, the user must name the file.
package iceberg

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/source/lake/commit"
	"github.com/ballpark-sql/ballpark/internal/source/object"
)

const metadataFolder = "metadata/"

// metadataName matches v3.metadata.json and 00003-UUID.metadata.json, compressed or not, and gives the version.
var metadataName = memo.Regexp(`^v?(\d{1,18})(-[^/]*)?(\.gz)?\.metadata\.json(\.gz)?$`)

// A log is a table's current metadata file.
type log struct {
	folder  *commit.Folder
	current object.Info
	// rival is a file of a lower version that was written later, if there is one.
	rival object.Info
}

// OpenAt takes a metadata file for the current one.
func OpenAt(ctx context.Context, folder *commit.Folder, url string) (commit.Log, error) {
	current, err := folder.Objects.Stat(ctx, url)
	folder.Know(current)
	return &log{folder: folder, current: current}, err
}

// Open finds the current metadata file of a table.
func Open(ctx context.Context, folder *commit.Folder) (commit.Log, error) {
	l := &log{folder: folder}
	listed, err := folder.List(ctx, metadataFolder)
	if err != nil {
		return nil, err
	}
	return l, l.choose(listed)
}

const nameTheFile = "ask its catalog which is current, and add that file in place of the folder"

func (l *log) choose(listed []object.Info) error {
	highest := int64(-1)
	var tied, latest object.Info
	for _, info := range listed {
		name := metadataName().FindStringSubmatch(strings.TrimPrefix(info.URL, l.folder.Root+"/"+metadataFolder))
		if name == nil {
			continue
		}
		if version, _ := strconv.ParseInt(name[1], 10, 64); version > highest {
			highest, l.current, tied = version, info, object.Info{}
		} else if version == highest {
			tied = info
		}
		if info.Modified.After(latest.Modified) {
			latest = info
		}
	}
	switch {
	case highest < 0:
		return errors.New("its folder has no numbered metadata file")
	case tied.URL != "":
		return fmt.Errorf("%s and %s have the same version, as after a commit that failed; %s", l.current.URL, tied.URL, nameTheFile)
	case latest.Modified.After(l.current.Modified):
		l.rival = latest
	}
	return nil
}

func (l *log) Head() string {
	return catalog.Digest(fmt.Sprintln(l.current.URL, l.current.Size, l.current.Version, l.rival.URL))
}

type metadata struct {
	FormatVersion int    `json:"format-version"`
	UUID          string `json:"table-uuid"`
	Location      string
	Properties    map[string]string

	// Version 1 may have just Schema and Spec.
	Schema   json.RawMessage
	Schemas  []json.RawMessage
	SchemaID int64            `json:"current-schema-id"`
	Spec     []partitionField `json:"partition-spec"`
	Specs    []struct {
		ID     int64 `json:"spec-id"`
		Fields []partitionField
	} `json:"partition-specs"`

	SnapshotID *int64 `json:"current-snapshot-id"`
	Snapshots  []snapshot
}

type snapshot struct {
	ID           int64  `json:"snapshot-id"`
	ManifestList string `json:"manifest-list"`
	// Manifests stands in for the list, in version 1.
	Manifests []string
	KeyID     string `json:"key-id"`
}

type partitionField struct {
	SourceID  int64 `json:"source-id"`
	Transform string
}

// mostMetadata bounds what a compressed file may grow to.
const mostMetadata = 1 << 30

func parseMetadata(text []byte) (m *metadata, err error) {
	var in io.Reader = bytes.NewReader(text)
	if bytes.HasPrefix(text, []byte{0x1f, 0x8b}) {
		if in, err = gzip.NewReader(in); err != nil {
			return nil, err
		}
	}
	m = &metadata{}
	if err := json.NewDecoder(io.LimitReader(in, mostMetadata)).Decode(m); err != nil {
		return nil, fmt.Errorf("its metadata is malformed: %w", err)
	}
	switch {
	case m.FormatVersion < 1 || m.FormatVersion > 3:
		return nil, commit.Unsupported(fmt.Sprint("format version ", m.FormatVersion))
	case m.Properties["encryption.key-id"] != "":
		return nil, errEncrypted
	default:
		return m, nil
	}
}

const errEncrypted = commit.Unsupported("encryption")

func (l *log) metadata(ctx context.Context, info object.Info) (*metadata, error) {
	text, err := l.folder.ReadAll(ctx, info.URL)
	if err != nil {
		return nil, err
	}
	return parseMetadata(text)
}

func (l *log) Read(ctx context.Context) (*commit.Table, error) {
	m, err := l.metadata(ctx, l.current)
	if err != nil {
		return nil, err
	}
	if l.rival.URL != "" { // a table that is dropped and made again numbers its versions afresh
		if other, err := l.metadata(ctx, l.rival); err != nil {
			return nil, err
		} else if other.UUID != m.UUID {
			return nil, fmt.Errorf("%s and %s are of different tables; %s", l.current.URL, l.rival.URL, nameTheFile)
		}
	}
	table := &commit.Table{}
	if table.Schema, err = m.schema(); err != nil || m.SnapshotID == nil || *m.SnapshotID == -1 {
		return table, err
	}
	at := slices.IndexFunc(m.Snapshots, func(s snapshot) bool { return s.ID == *m.SnapshotID })
	if at < 0 {
		return nil, errors.New("its metadata lacks the current snapshot")
	} else if m.Snapshots[at].KeyID != "" {
		return nil, errEncrypted
	}
	s := &scan{folder: l.folder, metadata: m}
	// The table may have been moved or copied, and its metadata names every file in full.
	first := slices.Concat(m.Snapshots[at].Manifests, []string{m.Snapshots[at].ManifestList})[0]
	if location := strings.TrimSuffix(m.Location, "/") + "/"; strings.HasPrefix(first, location+metadataFolder) {
		s.location = location
	}
	table.Files, err = s.files(ctx, m.Snapshots[at])
	return table, err
}

// spec gives the fields of a partition spec.
func (m *metadata) spec(id int64) ([]partitionField, error) {
	for _, spec := range m.Specs {
		if spec.ID == id {
			return spec.Fields, nil
		}
	}
	if m.Specs == nil {
		return m.Spec, nil
	}
	return nil, fmt.Errorf("its metadata lacks the partition spec %d", id)
}
