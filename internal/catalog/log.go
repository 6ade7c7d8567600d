package catalog

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
)

// A Template is what the log keeps of a query: the columns that it filters and
// groups by, what it cost and how it ended, and never a literal.
type Template struct {
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
	// Keys are the columns by which a keyed sample would have served it.
	Keys []string `json:"keys,omitempty"`
	// Uncached says instead that Columns are all that it read of the table, and that the column cache lacked some.
	Uncached bool `json:"uncached,omitempty"`
	// Panel says instead that it lacked one.
	Panel *PanelSpec `json:"panel,omitempty"`
	// Seconds is how long the query took, and Outcome names the rungs that answered, if any but the files did.
	Seconds float64 `json:"seconds,omitempty"`
	Outcome string  `json:"outcome,omitempty"`
	// Families has the deepest step that it read of each that met its goal.
	Families map[string]Step `json:"families,omitempty"`
}

// Sampled is the Outcome of a query that the samples answered.
const Sampled = "samples"

// logBytes is the size at which the log starts afresh. The one before it is kept.
const logBytes = 256 << 10

// Log records a query. It takes no lock, and a failure only loses the entry.
func (s Store) Log(template Template) {
	line, _ := json.Marshal(template)
	path := filepath.Join(s.Dir, logName)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, fileMode)
	if err != nil {
		return
	}
	_, _ = file.Write(append(line, '\n'))
	info, err := file.Stat()
	_ = file.Close()
	if err == nil && info.Size() > logBytes {
		_ = os.Rename(path, path+".old")
	}
}

// Logged lists the recorded queries, oldest first.
func (s Store) Logged() (templates []Template) {
	for _, name := range []string{logName + ".old", logName} {
		text, _ := os.ReadFile(filepath.Join(s.Dir, name))
		for line := range strings.Lines(string(text)) {
			var template Template
			if json.Unmarshal([]byte(line), &template) == nil {
				templates = append(templates, template)
			}
		}
	}
	return templates
}
