package cluster

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
)

// Lookups are the tables in sample schemas that give files their ids, where they are too many for a statement to.
// Each is made when a query first needs it, and lasts until the next sweep, or until Drop. The zero value is ready.
type Lookups struct {
	mu sync.Mutex
	// tables has the SQL for each, by the digest of its site and its files.
	tables map[uint64]string
}

const lookupKind = "lookup"

func (s *Site) digest(files catalog.Files) uint64 {
	sum := xxhash.New()
	fmt.Fprintln(sum, s.now.Remote.Schema, s.prefix)
	for _, f := range files {
		fmt.Fprintln(sum, f.ID, f.Path)
	}
	return sum.Sum64()
}

// lookup gives the table of some files with their digest.
func (s *Site) lookup(ctx context.Context, digest uint64, files catalog.Files) (string, error) {
	l := s.lookups
	l.mu.Lock()
	defer l.mu.Unlock()
	if table, made := l.tables[digest]; made {
		return table, nil
	}
	file := s.NewFile(lookupKind)
	for i, query := range trino.Lookup(files) {
		var err error
		if i == 0 {
			err = s.createAs(ctx, file, query)
		} else {
			err = s.cluster.Exec(ctx, "INSERT INTO "+s.table(file)+" "+query)
		}
		if err != nil {
			s.Remove(ctx, "", file)
			return "", err
		}
	}
	if l.tables == nil {
		l.tables = map[uint64]string{}
	}
	l.tables[digest] = s.table(file)
	return s.table(file), nil
}

// forgetIn forgets those that a statement reads, and reports whether it reads any.
func (l *Lookups) forgetIn(sql string) (found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for digest, table := range l.tables {
		if strings.Contains(sql, table) {
			delete(l.tables, digest)
			found = true
		}
	}
	return found
}

// Drop removes them all, as far as it can. A sweep removes the rest.
func (l *Lookups) Drop(ctx context.Context, cluster *trino.Cluster) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, table := range l.tables {
		_ = cluster.Exec(ctx, "DROP TABLE IF EXISTS "+table)
	}
	l.tables = nil
}
