package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// Format numbers the layout of the store. It rises with any change that an
// earlier Ballpark could misread.
const Format = 2

const (
	manifestName = "manifest.json"
	// The spare has the same text, and stands in for a manifest that is lost or damaged.
	spareName  = "manifest.spare.json"
	lockName   = "lock"
	copiesDir  = "copies"
	samplesDir = "samples"
	logName    = "queries.log"
)

// A Manifest lists a store's tables.
type Manifest struct {
	Format  int      `json:"format"`
	Version int64    `json:"version"` // rises with each commit
	Tables  []*Table `json:"tables"`
	// Definitions are the stored views and macros.
	Definitions []Definition `json:"definitions,omitempty"`
	// Layouts has the columns of each File.Layout.
	Layouts map[string]*[]duck.Column `json:"layouts"`
}

// Table finds a table by name, in any letter case. It is nil if there is none.
func (m *Manifest) Table(name string) *Table {
	if i := m.index(name); i >= 0 {
		return m.Tables[i]
	}
	return nil
}

func (m *Manifest) index(name string) int {
	return slices.IndexFunc(m.Tables, func(t *Table) bool { return SameName(t.Name, name) })
}

// A Store is a folder that holds a catalog. It need not exist until written to.
type Store struct{ Dir string }

// Stamp changes whenever the manifest does. It is zero when there is none.
func (s Store) Stamp() Stamp {
	stamp, _ := StampOf(filepath.Join(s.Dir, manifestName))
	return stamp
}

// A newerFormat is the error for a manifest that has one.
type newerFormat int

func (format newerFormat) Error() string {
	return fmt.Sprintf("has format %d, and this Ballpark reads format %d; upgrade Ballpark", int(format), Format)
}

// Read loads the current manifest, or failing that the spare.
func (s Store) Read() (*Manifest, error) {
	var flaws []error
	for _, name := range []string{manifestName, spareName} {
		m, err := s.read(name)
		if _, newer := errors.AsType[newerFormat](err); newer {
			return nil, fmt.Errorf("the store %s %w", s.Dir, err)
		} else if err == nil {
			return m, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			flaws = append(flaws, err)
		}
	}
	if flaws == nil {
		return &Manifest{Format: Format}, nil
	}
	if _, unreadable := errors.AsType[*fs.PathError](flaws[0]); unreadable {
		return nil, fmt.Errorf("cannot read the store: %w", flaws[0])
	}
	return nil, fmt.Errorf("the store %s has no sound manifest (%w); restore %s or %s from a backup, "+
		"or delete both and add the tables again, which keeps the converted data in %s",
		s.Dir, flaws[0], manifestName, spareName, copiesDir)
}

// The names that a manifest may give to what lies in the store. A writer deletes such things.
var (
	copyName      = memo.Regexp(`^[0-9a-f]{16}\.parquet$`)
	referenceName = memo.Regexp(`^[0-9a-f]{16}/[0-9a-f]{16}$`)
)

func (s Store) read(name string) (*Manifest, error) {
	text, err := os.ReadFile(filepath.Join(s.Dir, name))
	if err != nil {
		return nil, err
	}
	return s.parse(text)
}

var errMalformedTable = errors.New("it has a malformed table")

// decodeManifest reads one of any format so far.
func decodeManifest(text []byte) (*Manifest, error) {
	m := &Manifest{}
	err := decode(text, m)
	if err == nil && m.Format == Format {
		return m, nil
	}
	// Of a newer manifest, only this member can be understood.
	var other struct{ Format int }
	_ = json.Unmarshal(text, &other)
	switch {
	case other.Format > Format:
		return nil, newerFormat(other.Format)
	case other.Format == 1:
		return decodeFormat1(text)
	default:
		return nil, cmp.Or(err, errors.New("it is not Ballpark's"))
	}
}

func (s Store) parse(text []byte) (*Manifest, error) {
	m, err := decodeManifest(text)
	if err != nil {
		return nil, err
	}
	for _, table := range m.Tables {
		if table == nil || table.Samples != "" && !referenceName().MatchString(table.Samples) {
			return nil, errMalformedTable
		}
		for i := range table.Files {
			file := &table.Files[i]
			file.Columns = m.Layouts[file.Layout]
			if file.Columns == nil || file.Origin != "" && !copyName().MatchString(file.Path) {
				return nil, errors.New("it has a malformed file")
			}
			if file.Origin != "" {
				file.Path = filepath.Join(s.Dir, copiesDir, file.Path)
			} else if table.Lake != nil {
				file.Via = unsurveyed
			}
		}
	}
	return m, nil
}

// Audit says what is wrong with the manifest and its spare. A commit mends it.
func (s Store) Audit() (problems []string) {
	var versions []int64
	missing := 0
	for _, name := range []string{manifestName, spareName} {
		m, err := s.read(name)
		if err == nil {
			versions = append(versions, m.Version)
			continue
		} else if errors.Is(err, fs.ErrNotExist) {
			missing++
		}
		problems = append(problems, Damage{name, err}.Problem())
	}
	switch {
	case missing == 2: // nothing has been committed
		return nil
	case problems == nil && versions[0] != versions[1]:
		return []string{spareName + " is of another version than " + manifestName}
	}
	return problems
}
