package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/object"
	"github.com/ballpark-sql/ballpark/internal/testbed/bucket"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

const (
	linkDelay = 30 * time.Millisecond
	linkRate  = 100e6
)

// A far is the events in a bucket behind a slow link, and a store of them beside one of the same files on disk.
type far struct {
	*bench
	objects      *bucket.Bucket
	link         *bucket.Link
	key          string
	near, remote string // the stores
}

// objectStorage measures a table on the server of scripts/s3.
func (b *bench) objectStorage() {
	endpoint := os.Getenv(bucket.RealServer)
	if endpoint == "" {
		fmt.Printf("\nThe section bucket needs %s, the URL that `scripts/s3 start` prints.\n", bucket.RealServer)
		return
	}
	dir, remove := b.scratch()
	defer remove()
	f := &far{bench: b, key: fmt.Sprint("events-", b.rows), near: filepath.Join(dir, "near"), remote: filepath.Join(dir, "remote")}
	f.objects, f.link = must(bucket.Open(b.ctx, endpoint, "bench")), must(bucket.NewLink(endpoint, linkDelay, linkRate))
	defer f.link.Close()
	for name, value := range bucket.Environment(f.link.URL) {
		check(os.Setenv(name, value))
	}
	check(f.objects.Delete(b.ctx, f.key+"/more.parquet"))
	if !must(new(object.Client).Any(b.ctx, f.url())) {
		check(f.objects.Upload(b.ctx, f.key, b.data))
	}

	heading("In a bucket, 30 ms away at 100 MB/s", "measure", "result", "beside", "ratio")
	size := f.add()
	near, remote := must(ballpark.Open(f.near, ballpark.Options{})), must(ballpark.Open(f.remote, ballpark.Options{OneShot: true}))
	f.twoColumns(remote)
	check(remote.ClearCache())
	remote.StartCollecting()
	f.dashboard(near, remote)
	check(near.Close())
	check(remote.ClearCache())
	f.refresh(remote, dir, size)
	check(remote.Close())
}

func (f *far) url() string { return f.objects.URL(f.key + "/") }

// fetching times some work, and counts the bytes that pass the link meanwhile.
func (f *far) fetching(work func()) (time.Duration, int64) {
	before := f.link.Bytes.Load()
	return timed(work), f.link.Bytes.Load() - before
}

func bytesRow(measure string, got, whole int64, of string) {
	row(measure, render.Count(got)+" bytes", render.Count(whole)+" "+of, fmt.Sprintf("%.3fx", float64(got)/float64(whole)))
}

// download reads every object, as fast as the link allows.
func (f *far) download() {
	const piece = 8 << 20
	var client object.Client
	var group errgroup.Group
	group.SetLimit(8)
	for _, info := range must(client.List(f.ctx, f.url())) {
		for from := int64(0); from < info.Size; from += piece {
			group.Go(func() error { return client.Copy(f.ctx, io.Discard, info, from, min(from+piece, info.Size)) })
		}
	}
	check(group.Wait())
}

// add builds both stores, and gives the table's size.
func (f *far) add() int64 {
	download, size := f.fetching(f.download)
	here, there := f.command("add", "events", f.data, "--seed", "1", "--db", f.near), f.command("add", "events", f.url(), "--seed", "1", "--db", f.remote)
	local := run(here)
	took, fetched := f.fetching(func() { run(there) })
	row("add", took, "the download "+render.Duration(download)+", a local add "+render.Duration(local), float64(took)/float64(max(download, local)))
	bytesRow("add, fetched", fetched, size, "in the table")
	ours, theirs := peakMemory(there.ProcessState), peakMemory(here.ProcessState)
	row("add, peak memory", render.Bytes(ours), render.Bytes(theirs)+" for a local add", float64(ours)/float64(theirs))
	return size
}

func (f *far) twoColumns(db *ballpark.DB) {
	const sql = "SELECT city, median(latency) FROM events GROUP BY city" // which no summary answers
	chunks := must(f.plain.Rows(f.ctx, "SELECT sum(total_compressed_size)::BIGINT FROM parquet_metadata("+
		duck.Text(filepath.Join(f.data, "*.parquet"))+") WHERE path_in_schema IN ('city', 'latency')"))
	needed, _ := chunks[0][0].(int64)
	check(db.ClearCache())
	for _, turn := range []string{"first", "second"} {
		took, fetched := f.fetching(func() { must(db.Query(f.ctx, sql)) })
		bytesRow(fmt.Sprintf("exact query on two columns, %s time (%s)", turn, render.Duration(took)), fetched, needed, "in those columns")
	}
}

// dashboard runs each query on both stores in turn, and changes which goes first.
func (f *far) dashboard(near, remote *ballpark.DB) {
	var times [2][]time.Duration
	var estimates, fetched int64
	stores := []*ballpark.DB{near, remote}
	for _, template := range f.suite {
		for range warmUps {
			sql := withError(template.Fill(f.rng), f.error)
			f.warmUp(near, sql)
			f.warmUp(remote, sql)
		}
		for round := range 2 * f.runs {
			sql := withError(template.Fill(f.rng), f.error)
			for _, i := range []int{round % 2, 1 - round%2} {
				var answer *ballpark.Answer
				took, bytes := f.fetching(func() { answer = must(stores[i].Query(f.ctx, sql)) })
				times[i] = append(times[i], took)
				if stores[i] == remote && !answer.Exact {
					estimates, fetched = estimates+1, fetched+bytes
				}
				check(stores[i].Collect(f.ctx))
			}
		}
	}
	local, ours := geometricMean(times[0]), geometricMean(times[1])
	row("dashboard suite, warm", ours, render.Duration(local)+" for a local table", float64(ours)/float64(local))
	row(fmt.Sprintf("its %d estimates, fetched", estimates), render.Count(fetched)+" bytes", "", "")
}

func (f *far) refresh(db *ballpark.DB, dir string, size int64) {
	more := events.File{Path: filepath.Join(dir, catalog.NewName()), Rows: fmt.Sprintf("events(%d, %d, %[1]d)", f.rows, f.rows/100)}
	check(events.Write(f.ctx, events.Macros, []events.File{more}, func(float64) {}))
	check(f.objects.Upload(f.ctx, f.key+"/more.parquet", more.Path))
	took, fetched := f.fetching(func() { must(db.Refresh(f.ctx, "events", ballpark.RefreshOptions{})) })
	bytesRow("refresh after 1% more ("+render.Duration(took)+")", fetched, size, "in the table")
}
