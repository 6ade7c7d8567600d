package sample_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

const rows = "i AS id, i // 5 AS owner, floor(30 ^ u(i, 0))::INT AS shop, CASE WHEN i = 7 THEN 'nan' WHEN i % 5000 = 0 THEN 1e9 ELSE u(i, 1) END AS x"

func builderOf(b *testbed.Bed) *sample.Builder {
	now := testbed.Must(b.Find("t"))
	version, engine := b.Executor.Tables.Store.Version(now.Table.Samples), b.Executor.Engine
	return &sample.Builder{Engine: engine, Site: site.Local{Engine: engine}, Samples: testbed.Must(version.Read()), Files: now.Files, Dir: version.Dir}
}

// ask gives one number about the rows of a family.
func ask(t *testing.T, b *sample.Builder, f *catalog.Family, sql string) float64 {
	relation := b.Site.Segments(b.Dir, f.Segments, b.Samples.Columns, f.OwnColumns()...)
	x, _ := duck.ToFloat(testbed.Must(b.Engine.Rows(t.Context(), fmt.Sprintf(sql, relation)))[0][0])
	return x
}

func TestRowsAreDrawnAtTheirRates(t *testing.T) {
	bed := testbed.New(t).Add("t", 60_000, rows, 0.5).Add("t", 20_000, "i + 60000 AS id, id // 5 AS owner, 3::INT AS shop, u(id, 1) AS x", 0)
	b := builderOf(bed)
	base := b.Samples.Base()
	if b.Samples.Built != 60_000 || b.Samples.Bytes() > b.Files.Bytes()/2 {
		t.Errorf("built on %d rows, in %d bytes of %d", b.Samples.Built, b.Samples.Bytes(), b.Files.Bytes())
	}
	for step := base.Pilot; step >= base.Deepest; step -= catalog.StepsPerLevel {
		want := sample.ExpectedRows(base, step, []int64{80_000}, b.Samples.TailShares())
		got := ask(t, b, base, fmt.Sprintf(`SELECT count(DISTINCT id) FROM %%s WHERE "ballpark:step" >= %d`, step))
		if got != float64(base.RowsAt(step)) || math.Abs(got-want) > 4*math.Sqrt(want) {
			t.Errorf("step %d has %v rows, is said to have %d, and should have about %.0f", step, got, base.RowsAt(step), want)
		}
	}
	if got := ask(t, b, base, fmt.Sprintf(`SELECT count(*) FROM %%s WHERE x > 1 AND "ballpark:step" >= %d`, base.Pilot)); got != 13 {
		t.Errorf("the pilot has %v of the 13 extreme rows", got)
	}
}

func TestStrataAndKeys(t *testing.T) {
	bed := testbed.New(t).Add("t", 60_000, "i // 5 AS owner, ['a', 'b', 'c', 'd'][1 + floor(4 * u(i, 0) ^ 4)::INT] AS shop, u(i, 1) AS x", 3)
	bed.CreateSample("CREATE SAMPLE shops ON t STRATIFIED BY (shop) CAP 256")
	bed.CreateSample("CREATE SAMPLE owners ON t KEYED BY (owner)")
	b := builderOf(bed)
	const sizes = "(SELECT count(*) AS n FROM %%s GROUP BY %s)"
	least := ask(t, b, b.Samples.Family("shops"), "SELECT min(n) FROM "+fmt.Sprintf(sizes, "shop"))
	most := ask(t, b, b.Samples.Family("shops"), "SELECT max(n) FROM "+fmt.Sprintf(sizes, "shop"))
	if least < 0.55*256 || most > 1.65*256 {
		t.Errorf("strata keep from %v to %v rows", least, most)
	}
	if least := ask(t, b, b.Samples.Family("owners"), "SELECT min(n) FROM "+fmt.Sprintf(sizes, "owner")); least != 5 {
		t.Errorf("an owner has only %v of its 5 rows", least)
	}
}

func TestPinnedFamiliesAreEvictedLast(t *testing.T) {
	b := builderOf(testbed.New(t).Add("t", 60_000, rows, 3))
	family := func(name string, bytes int64, pinned bool) *catalog.Family {
		return &catalog.Family{Name: name, Columns: []string{"shop"}, Cap: 1000, Pinned: pinned, Segments: []catalog.Segment{{Bytes: bytes}}}
	}
	b.Budget = 1_000_000
	room := b.Allowed()
	kept, evicted, err := b.Fit(t.Context(), []*catalog.Family{
		family("large", room/3, false), family("small", room/4, false), family("pin", room/2, true), family("late pin", room, true),
	})
	if err != nil || len(kept) != 2 || kept[0].Name != "small" || kept[1].Name != "pin" || len(evicted) != 2 || evicted[0].Family.Name != "late pin" {
		t.Errorf("kept %v and evicted %v: %v", kept, evicted, err)
	}
}
