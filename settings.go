package ballpark

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"
	_ "time/tzdata" // for a machine that has no zones of its own

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Settings are values as SET takes them, such as 2%, 500ms, 99% and Asia/Tokyo, or off.
type Settings struct{ Error, TimeLimit, Confidence, TimeZone string }

// settings is what SET changes. It is a value: a copy shares nothing that is ever written.
type settings struct {
	clauses syntax.Clauses
	// zone is nil for the process's own.
	zone *time.Location
	// said has each value as it was given, by the setting's name.
	said map[string]string
}

// Set changes the settings that are not blank.
func (s *Session) Set(settings Settings) error {
	for _, named := range [][2]string{
		{"error", settings.Error}, {"time_limit", settings.TimeLimit},
		{"confidence", settings.Confidence}, {syntax.TimeZone, settings.TimeZone},
	} {
		if named[1] == "" {
			continue
		}
		if err := s.setNamed(named[0], named[1]); err != nil {
			return err
		}
	}
	return nil
}

// Settings gives those in force, with any defaults of the session's gate. One that is not set is blank.
func (s *Session) Settings() (settings Settings) {
	clauses := s.settings.clauses
	if clauses.Errors != nil {
		settings.Error = clauses.Errors[0].String()
	}
	if clauses.TimeLimit > 0 {
		settings.TimeLimit = syntax.Duration(clauses.TimeLimit)
	}
	if clauses.Confidence > 0 {
		settings.Confidence = syntax.Percent(clauses.Confidence)
	}
	if s.settings.zone != nil {
		settings.TimeZone = s.settings.zone.String()
	}
	return settings
}

func (s *Session) setNamed(name, value string) error {
	setting, err := syntax.NewSetting(name, value)
	if err == nil {
		err = s.apply(context.Background(), setting)
	}
	if err != nil {
		return errorf(CodeArgument, "%s = %q: %v", name, value, err)
	}
	return nil
}

// apply runs a SET or a RESET.
func (s *Session) apply(ctx context.Context, setting *syntax.Setting) (err error) {
	next := settings{clauses: s.settings.clauses, zone: s.settings.zone, said: map[string]string{}}
	switch {
	case setting.Name == "" || setting.Name == syntax.TimeZone && setting.Text == "":
		next.zone = s.defaults.zone
	case setting.Name == syntax.TimeZone:
		if next.zone, err = s.db.findZone(ctx, setting.Text); err != nil {
			return err
		}
	}
	setting.Apply(&next.clauses, s.defaults.clauses)
	if setting.Name != "" {
		maps.Copy(next.said, s.settings.said)
		delete(next.said, setting.Name)
	}
	if setting.Text != "" {
		next.said[setting.Name] = setting.Text
	}
	s.settings = next
	return nil
}

// locations has the zones that have been loaded, by name.
var locations sync.Map

// findZone gives a zone that both DuckDB and Go know, or nil if it is the process's own.
func (db *DB) findZone(ctx context.Context, name string) (*time.Location, error) {
	unknown := errorf(CodeArgument, "unknown time zone %q; name it like UTC or Asia/Tokyo", name)
	own, err := db.engine.TimeZone(duck.WithMode(ctx, duck.Mode{}))
	if err != nil || name == own {
		return nil, err
	}
	name, err = db.engine.FindZone(ctx, name)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(unknown))
	}
	if loaded, known := locations.Load(name); known {
		return loaded.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, unknown
	}
	locations.Store(name, zone)
	return zone, nil
}

// TimeZone names the zone in which the session reads and shows times.
func (s *Session) TimeZone(ctx context.Context) (string, error) {
	zone, err := s.db.engine.TimeZone(duck.WithMode(ctx, s.mode()))
	return zone, public(err, CodeQuery)
}

// mode is how DuckDB runs the session's queries.
func (s *Session) mode() duck.Mode {
	if s.settings.zone == nil {
		return duck.Mode{}
	}
	return duck.Mode{Zone: s.settings.zone.String()}
}

// inZone gives rows whose times with a zone are in the session's.
func (s *Session) inZone(columns []duck.Column, rows [][]any) [][]any {
	var zoned []int
	for c, column := range columns {
		if column.Type == duck.TimestampTZ {
			zoned = append(zoned, c)
		}
	}
	if s.settings.zone == nil || zoned == nil {
		return rows
	}
	moved := make([][]any, len(rows))
	for r, row := range rows {
		moved[r] = append([]any(nil), row...)
		for _, c := range zoned {
			if t, finite := row[c].(time.Time); finite {
				moved[r][c] = t.In(s.settings.zone)
			}
		}
	}
	return moved
}

// sessionState is all that statements can change in a session.
type sessionState struct {
	Settings    map[string]string `json:"settings,omitempty"`
	Definitions []string          `json:"definitions,omitempty"`
	Variables   map[string]string `json:"variables,omitempty"`
}

// State gives the session's settings, variables and temporary views and macros, as text for Restore.
// With it a client can carry its session from one request to the next.
func (s *Session) State() string {
	state := sessionState{Settings: s.settings.said, Variables: s.variables}
	for _, d := range s.temporary {
		state.Definitions = append(state.Definitions, d.SQL())
	}
	text, _ := json.Marshal(state) // it has only strings
	return string(text)
}

// Restore makes the session as it was at a State, or as it began if that is blank. The text
// needs no trust: a Gate checks each query with all that it uses written out.
func (s *Session) Restore(text string) error {
	var state sessionState
	malformed := errorf(CodeArgument, "the session is not one that Ballpark gave")
	if text != "" && json.Unmarshal([]byte(text), &state) != nil {
		return malformed
	}
	restored := Session{db: s.db, gate: s.gate, settings: s.defaults, defaults: s.defaults}
	for name, value := range state.Settings {
		if err := restored.setNamed(name, value); err != nil {
			return err
		}
	}
	var temporary []*syntax.Definition
	for _, sql := range state.Definitions {
		d, err := syntax.ReadDefinition(sql)
		if err != nil {
			return malformed
		}
		temporary = append(temporary, d)
	}
	if err := restored.remember(temporary, state.Variables); err != nil {
		return err
	}
	*s = restored
	return nil
}
