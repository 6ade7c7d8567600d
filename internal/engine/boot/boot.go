// Package boot opens instances of DuckDB.
//
// It imports little else, so that a command can start one while Go is still initialising its other packages.
package boot

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// Settings are DuckDB's, by name. Each must be one that SET GLOBAL can change too.
type Settings map[string]string

// always has those of every instance.
var always = Settings{
	"autoinstall_known_extensions": "false", "autoload_known_extensions": "false", "errors_as_json": "true",
	// Left to itself, DuckDB answers one statement's internal error by failing every later one.
	// That protects a database's file, and these instances have none.
	"disable_database_invalidation": "true",
}

// spare gives the instance that Ahead has opened, until it is taken.
var spare atomic.Pointer[func() (capi.Database, error)]

// Ahead starts to open an instance for the next Open to take. It first calls a function on the same goroutine.
func Ahead(before func()) {
	opened := sync.OnceValues(func() (capi.Database, error) {
		before()
		return open(nil)
	})
	spare.Store(&opened)
	go opened() //nolint:errcheck // Open reports it
}

// Open gives an instance in memory.
func Open(settings Settings) (capi.Database, error) {
	opened := spare.Swap(nil)
	if opened == nil {
		return open(settings)
	}
	db, err := (*opened)()
	if err == nil {
		err = change(db, settings)
	}
	return db, err
}

func open(settings Settings) (db capi.Database, _ error) {
	var config capi.Config
	if capi.CreateConfig(&config) == capi.StateError {
		return db, errors.New("cannot configure DuckDB")
	}
	defer capi.DestroyConfig(&config)
	for _, some := range []Settings{always, settings} {
		for name, value := range some {
			if capi.SetConfig(config, name, value) == capi.StateError {
				return db, fmt.Errorf("DuckDB refuses %s = %s", name, value)
			}
		}
	}
	var message string
	if capi.OpenExt("", &db, config, &message) == capi.StateError {
		return db, fmt.Errorf("cannot start DuckDB: %s", message)
	}
	return db, nil
}

func change(db capi.Database, settings Settings) error {
	var conn capi.Connection
	if capi.Connect(db, &conn) == capi.StateError {
		return errors.New("cannot connect to DuckDB")
	}
	defer capi.Disconnect(&conn)
	var statements strings.Builder
	for name, value := range settings {
		fmt.Fprintf(&statements, "SET GLOBAL %s = '%s';", name, strings.ReplaceAll(value, "'", "''"))
	}
	var result capi.Result
	defer capi.DestroyResult(&result)
	if capi.Query(conn, statements.String(), &result) == capi.StateError {
		return fmt.Errorf("DuckDB refuses a setting: %s", capi.ResultError(&result))
	}
	return nil
}
