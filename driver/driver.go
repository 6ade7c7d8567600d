// Package driver is Ballpark for database/sql. Importing it registers the name "ballpark":
//
//	db, err := sql.Open("ballpark", ".ballpark?error=2%")
//
// The data source is a store's folder, and optionally the settings error, time_limit,
// confidence and time_zone, which every connection then starts with. The store runs in this
// process, and its connections share its caches. To use a store that is open already,
// as when the program also adds tables, see [NewConnector].
//
// Parameters are ? or $1, and take the values that [ballpark.Params] does. Bounds are
// had from lower_bound and its like, or with the rest of the answer through [Capture].
// A SET, or a temporary view or macro, lasts as long as its connection is held, as by a [sql.Conn].
package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark"
)

func init() { sql.Register("ballpark", storeDriver{}) }

type storeDriver struct{}

// OpenConnector opens the store, until the sql.DB is closed.
func (storeDriver) OpenConnector(source string) (driver.Connector, error) { return open(source) }

// Open opens a store for one connection. database/sql prefers OpenConnector.
func (storeDriver) Open(source string) (driver.Conn, error) {
	owner, err := open(source)
	if err != nil {
		return nil, err
	}
	c := &conn{connector: owner.connector, closeStore: owner.Close}
	return c, c.ResetSession(context.Background())
}

func open(source string) (*owningConnector, error) {
	var settings ballpark.Settings
	dir, query, _ := strings.Cut(source, "?")
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		setting := map[string]*string{
			"error": &settings.Error, "time_limit": &settings.TimeLimit,
			"confidence": &settings.Confidence, "time_zone": &settings.TimeZone,
		}[name]
		if setting == nil || value == "" {
			return nil, fmt.Errorf("ballpark: the data source has %q; "+
				"it takes error, time_limit, confidence and time_zone, as in .ballpark?error=2%%", pair)
		}
		*setting = value
	}
	if dir == "" {
		return nil, fmt.Errorf("ballpark: the data source %q does not name a store's folder", source)
	}
	db, err := ballpark.Open(dir, ballpark.Options{})
	if err != nil {
		return nil, err
	}
	if err := db.Session().Set(settings); err != nil {
		_ = db.Close()
		return nil, err
	}
	return &owningConnector{connector{db, settings}}, nil
}

// NewConnector connects [sql.OpenDB] to an open store, which stays the caller's to close.
func NewConnector(db *ballpark.DB, settings ballpark.Settings) driver.Connector {
	return connector{db, settings}
}

type connector struct {
	db       *ballpark.DB
	settings ballpark.Settings
}

func (c connector) Driver() driver.Driver { return storeDriver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	opened := &conn{connector: c}
	if err := opened.ResetSession(ctx); err != nil {
		return nil, err
	}
	return opened, nil
}

type owningConnector struct{ connector }

func (c *owningConnector) Close() error { return c.db.Close() }

type captureKey struct{}

// Capture has the queries under a context store their whole answer, with its bounds,
// notes and cost.
func Capture(ctx context.Context, answer *ballpark.Answer) context.Context {
	return context.WithValue(ctx, captureKey{}, answer)
}
