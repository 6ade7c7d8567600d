package delta

import (
	"context"
	"encoding/ascii85"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/lake/commit"
)

// An action is a line of a commit, or a row of a checkpoint. The kinds that do not decide the rows are left out.
type action struct {
	Add, Remove *fileAction
	MetaData    *metadata
	Protocol    *protocol
	Sidecar     *struct{ Path string }
}

type fileAction struct {
	Path            string
	PartitionValues map[string]string
	DeletionVector  *vector
}

// A vector says where a deletion vector is.
type vector struct {
	StorageType, PathOrInlineDv      string
	Offset, SizeInBytes, Cardinality int64
}

// A key identifies a file with some of its rows deleted.
type key struct {
	path, vector string
	offset       int64
}

func (a *fileAction) key() key {
	if v := a.DeletionVector; v != nil {
		return key{unescape(a.Path), v.StorageType + v.PathOrInlineDv, v.Offset}
	}
	return key{path: unescape(a.Path)}
}

// unescape reads a path as the URI that it should be.
func unescape(path string) string {
	if plain, err := url.PathUnescape(path); err == nil {
		return plain
	}
	return path
}

// A state is what some actions leave.
type state struct {
	metadata *metadata
	protocol *protocol
	files    map[key]*fileAction
}

// replay applies commits in order.
func replay(commits [][]action) state {
	s := state{files: map[key]*fileAction{}}
	for _, actions := range commits {
		for _, a := range actions {
			if a.Remove != nil {
				delete(s.files, a.Remove.key())
			}
		}
		for _, a := range actions {
			if a.Add != nil {
				s.files[a.Add.key()] = a.Add
			}
			if a.MetaData != nil {
				s.metadata = a.MetaData
			}
			if a.Protocol != nil {
				s.protocol = a.Protocol
			}
		}
	}
	return s
}

func (a *fileAction) file(ctx context.Context, folder *commit.Folder) (file commit.File, err error) {
	file.Value = a.value
	if file.URL, err = folder.Resolve(unescape(a.Path)); err != nil || a.DeletionVector == nil {
		return file, err
	}
	file.Deleted, err = a.DeletionVector.read(ctx, folder)
	return file, err
}

// value gives a partition's. One that is blank or absent is NULL, and a time that has no zone is taken to be in UTC.
func (a *fileAction) value(column commit.Field) (value catalog.FolderValue, found bool, err error) {
	if !column.Partition {
		return value, false, nil
	}
	value.Text = a.PartitionValues[column.Names[0]]
	value.Null = value.Text == ""
	if _, clock, _ := strings.Cut(strings.Replace(value.Text, "T", " ", 1), " "); column.Type == duck.TimestampTZ && !strings.ContainsAny(clock, "Z+-") {
		value.Text += "Z"
	}
	return value, true, nil
}

func (v *vector) read(ctx context.Context, folder *commit.Folder) ([]uint32, error) {
	name := unescape(v.PathOrInlineDv)
	switch v.StorageType {
	case "i":
		inline, err := decodeZ85(v.PathOrInlineDv)
		if err != nil {
			return nil, err
		}
		return commit.DecodeVector(inline, v.Cardinality)
	case "u": // a folder, and then a UUID
		const uuidLength = 20
		at := max(0, len(v.PathOrInlineDv)-uuidLength)
		id, err := decodeZ85(v.PathOrInlineDv[at:])
		if err != nil || len(id) != 16 {
			return nil, errZ85
		}
		name = path.Join(v.PathOrInlineDv[:at], fmt.Sprintf("deletion_vector_%x-%x-%x-%x-%x.bin", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
	case "p":
	default:
		return nil, commit.Unsupported(fmt.Sprintf("deletion vectors of the storage type %q", v.StorageType))
	}
	url, err := folder.Resolve(name)
	if err != nil {
		return nil, err
	}
	// The file's first byte is its version.
	return folder.ReadVector(ctx, url, max(1, v.Offset), v.SizeInBytes+commit.FrameBytes, v.Cardinality)
}

const z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

var errZ85 = errors.New("the log has a malformed deletion vector")

// decodeZ85 reads Ascii85 in another alphabet.
func decodeZ85(text string) ([]byte, error) {
	ascii := []byte(text)
	for i, c := range ascii {
		digit := strings.IndexByte(z85, c)
		if digit < 0 || len(ascii)%5 != 0 {
			return nil, errZ85
		}
		ascii[i] = '!' + byte(digit)
	}
	data := make([]byte, len(ascii))
	n, _, err := ascii85.Decode(data, ascii, true)
	return data[:n], err
}
