package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/source/translate"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Site is one version of one table on a cluster. It is a site.Site.
type Site struct {
	cluster   *trino.Cluster
	engine    *duck.Engine
	binder    *binding.Binder
	now       *catalog.Snapshot
	prefix    string
	others    func(name string) *catalog.Snapshot
	relations *lru.Cache[string, relation]
	lookups   *Lookups
	// connector is that of the sample schema, once it is known.
	connector atomic.Pointer[string]
}

// A relation gives the table that a name stands for.
type relation func(context.Context) (*translate.Table, error)

// A Config says how a Site reaches its table.
type Config struct {
	Cluster *trino.Cluster
	Engine  *duck.Engine
	Binder  *binding.Binder
	// Owner tells the table from any other whose samples share the schema.
	Owner string
	// Find gives the table that Snapshot.Whole has named, or nil.
	Find    func(name string) *catalog.Snapshot
	Lookups *Lookups
}

// NewSite makes the Site of a table.
func NewSite(config Config, now *catalog.Snapshot) *Site {
	relations, _ := lru.New[string, relation](4096)
	return &Site{
		cluster: config.Cluster, engine: config.Engine, binder: config.Binder, now: now,
		prefix: "ballpark_" + catalog.Digest(config.Owner) + "_", others: config.Find, relations: relations, lookups: config.Lookups,
	}
}

// Traits implements site.Site.
func (*Site) Traits() site.Traits { return site.Traits{} }

// name gives the relation that stands for a query of Trino's.
func (s *Site) name(rows string, columns []duck.Column) string {
	name := "ballpark:rows " + catalog.Digest(rows)
	s.relations.Add(name, func(context.Context) (*translate.Table, error) {
		return &translate.Table{Columns: columns, Rows: rows}, nil
	})
	return duck.Name(name)
}

func (s *Site) translate(ctx context.Context, sql string) (string, []duck.Column, error) {
	return translate.Query(ctx, s.engine, s.binder, sql, func(name string) (*translate.Table, error) {
		if relation, known := s.relations.Get(name); known {
			return relation(ctx)
		} else if other := s.others(name); other != nil {
			return &translate.Table{Columns: other.Columns, Rows: trino.Whole(other)}, nil
		}
		return nil, site.Unreadable("a table that it joins has just changed")
	})
}

// run translates a query, and uses it. It does so again if a lookup has been swept away, as another process's edit may do.
func (s *Site) run(ctx context.Context, sql string, use func(translated string, columns []duck.Column) error) error {
	for again := false; ; again = true {
		translated, columns, err := s.translate(ctx, sql)
		if err != nil {
			return err
		}
		err = use(translated, columns)
		if again || !trino.Named(err, "TABLE_NOT_FOUND") || !s.lookups.forgetIn(translated) {
			return err
		}
	}
}

// explain turns the failure to find a segment into a reason to run exactly.
func explain(err error) error {
	if trino.Named(err, "TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND", "HIVE_FILE_NOT_FOUND", "HIVE_CANNOT_OPEN_SPLIT") {
		return site.Unreadable(fmt.Sprintf("its samples cannot be read (%v); run `ballpark check --repair`", err))
	}
	if _, long := errors.AsType[syntax.Limit](err); long || trino.Named(err, "QUERY_TEXT_TOO_LARGE") {
		return site.Unreadable("a scan of its samples would be too long a statement; if many files have gone, run `ballpark refresh`")
	}
	return err
}

// Rows implements site.Site.
func (s *Site) Rows(ctx context.Context, sql string) (rows [][]any, err error) {
	err = s.run(ctx, sql, func(translated string, columns []duck.Column) (err error) {
		rows, err = s.cluster.RowsAs(ctx, translated, columns)
		return err
	})
	return rows, explain(err)
}

// Exec implements site.Site.
func (s *Site) Exec(ctx context.Context, sql string) error {
	_, err := s.Rows(ctx, sql)
	return err
}

// ForOwnFiles implements site.Site.
func (s *Site) ForOwnFiles() site.Site { return s }

// Steady implements site.Site. A file that changes gets a new id, so nothing read of it speaks for the old one.
func (*Site) Steady(catalog.Files) error { return nil }

// Source implements site.Site. A cluster does not number a file's rows, so RowColumn is a new random number each time.
func (s *Site) Source(files catalog.Files, columns []duck.Column) string {
	file := duck.Column{Name: catalog.FileColumn, Type: catalog.OwnTypes[catalog.FileColumn]}
	row := duck.Column{Name: catalog.RowColumn, Type: duck.Double}
	all := append(slices.Clip(columns), row, file)
	rows := func(lookup string) string {
		return fmt.Sprintf("SELECT %s, 1 - random() AS %s, %s FROM (%s)",
			syntax.Join(syntax.Cols(columns), ", "), duck.Name(row.Name), duck.Name(file.Name), trino.Source(s.now, files, lookup))
	}
	if len(files) <= trino.MostInline {
		return s.name(rows(""), all)
	}
	digest := s.digest(files)
	name := "ballpark:rows " + catalog.Digest(fmt.Sprint(digest, columns))
	s.relations.Add(name, func(ctx context.Context) (*translate.Table, error) {
		lookup, err := s.lookup(ctx, digest, files)
		return &translate.Table{Columns: all, Rows: rows(lookup)}, err
	})
	return duck.Name(name)
}

// Random implements site.Site.
func (*Site) Random(uint64) string { return duck.Name(catalog.RowColumn) }

// ownOrder places Ballpark's own columns in a segment, after the table's. The last place holds the
// stratum in a stratified family and the unit in a keyed one, and is absent otherwise.
var ownOrder = map[string]int{
	catalog.FileColumn: 0, catalog.ClassColumn: 1, catalog.StepColumn: 2, catalog.StratumColumn: 3, catalog.UnitColumn: 3,
}

// Segments implements site.Site.
func (s *Site) Segments(_ string, segments []catalog.Segment, columns []duck.Column, own ...string) string {
	all := slices.Clip(columns)
	for _, name := range own {
		all = append(all, duck.Column{Name: name, Type: catalog.OwnTypes[name]})
	}
	parts := make([]string, len(segments))
	for n, segment := range segments {
		parts[n] = s.stored(segment.File, all, func(i int) int {
			if place, kept := ownOrder[all[i].Name]; kept && i >= len(columns) {
				return segment.Width + place
			} else if i < min(segment.Width, len(columns)) {
				return i
			}
			return -1
		})
	}
	return s.name(strings.Join(parts, " UNION ALL "), all)
}

// Numbers implements site.Site.
func (s *Site) Numbers(numbers []int64) string {
	list, _ := json.Marshal(numbers)
	return s.name(fmt.Sprintf("SELECT n FROM UNNEST(CAST(json_parse(%s) AS ARRAY(BIGINT))) AS listed(n)",
		trino.Text(string(list))), []duck.Column{{Name: "n", Type: duck.BigInt}})
}

// stored is Trino's SQL for a table that the site wrote. place gives each column's there, or -1 for one of NULLs.
func (s *Site) stored(file string, columns []duck.Column, place func(i int) int) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		holder, _ := trino.TypeFor(column.Type)
		items[i] = storedName(place(i))
		switch {
		case place(i) < 0 && holder != "":
			items[i] = "CAST(NULL AS " + holder + ")"
		case place(i) < 0:
			items[i] = "NULL"
		case narrow(column.Type), unportable(column.Type):
			items[i] = "CAST(" + items[i] + " AS " + holder + ")"
		}
		items[i] += " AS " + duck.Name(column.Name)
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + s.table(file)
}
