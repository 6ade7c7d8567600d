package duck

import (
	"context"
	"strings"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// A Mode is the settings of DuckDB's that a session may choose. They change what an expression gives, so
// whatever remembers a value between statements has the Mode in its key. The zero value is the process's own.
type Mode struct {
	// Zone is a time zone as FindZone names it.
	Zone string
}

// String is blank for the zero Mode, and differs for any two.
func (m Mode) String() string {
	if m.Zone == "" {
		return ""
	}
	return "SET SESSION TimeZone = " + Text(m.Zone) + ";"
}

type modeKey struct{}

// WithMode has every statement under the context run in a Mode.
func WithMode(ctx context.Context, mode Mode) context.Context {
	if mode == ModeOf(ctx) {
		return ctx
	}
	return context.WithValue(ctx, modeKey{}, mode)
}

// ModeOf gives the Mode that WithMode set, or the zero one.
func ModeOf(ctx context.Context) Mode {
	mode, _ := ctx.Value(modeKey{}).(Mode)
	return mode
}

// A kind is the settings of a connection, which it keeps for life.
type kind struct {
	mode         Mode
	keepsFooters bool
}

func (k kind) configure(conn capi.Connection) error {
	settings := k.mode.String()
	if k.keepsFooters {
		settings += "SET SESSION parquet_metadata_cache = true"
	}
	if settings == "" {
		return nil
	}
	_, err := allRows(context.Background(), conn, settings)
	return err
}

// TimeZone names the zone in which statements under the context read and split times. By default it follows TZ.
func (e *Engine) TimeZone(ctx context.Context) (string, error) {
	if zone := ModeOf(ctx).Zone; zone != "" {
		return zone, nil
	}
	return e.zoneAfter(ctx, "", "")
}

// FindZone gives DuckDB's spelling of a time zone that is named in any letter case.
func (e *Engine) FindZone(ctx context.Context, name string) (string, error) {
	return e.zoneAfter(ctx, strings.ToLower(name), Mode{Zone: name}.String())
}

// zoneAfter gives the zone of a new connection after some statements, and remembers it under a key.
func (e *Engine) zoneAfter(ctx context.Context, key, statements string) (string, error) {
	if zone, known := e.zones.Get(key); known {
		return zone, nil
	}
	return awaitConn(WithMode(ctx, Mode{}), e, func(capi.Connection) (string, error) {
		conn, err := e.connect(kind{}) // the borrowed one keeps the instance open, and must stay as it is
		if err != nil {
			return "", err
		}
		defer capi.Disconnect(&conn)
		if statements != "" {
			if _, err := allRows(ctx, conn, statements); err != nil {
				return "", err
			}
		}
		rows, err := allRows(ctx, conn, "SELECT current_setting('TimeZone')")
		if err != nil {
			return "", err
		}
		zone, _ := rows[0][0].(string)
		e.zones.Add(key, zone)
		return zone, nil
	})
}
