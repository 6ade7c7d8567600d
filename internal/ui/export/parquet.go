package export

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// ParquetBytes is about the memory that a Parquet file takes while it is written: a row group, as rows and encoded.
const ParquetBytes = 2 * rowGroupBytes

const rowGroupBytes = 16 << 20

// A parquetFile has DuckDB write into a pipe. That is an engine of its own with one thread, since it waits
// for each batch, and so would hold up the threads that queries share.
type parquetFile struct {
	batches chan arrow.RecordBatch
	cancel  func()
	// ended is closed once made has all that there will be, and failure is set.
	ended   chan struct{}
	failure error

	mu   sync.Mutex
	made bytes.Buffer // and not yet handed on
}

func newParquetFile(schema *arrow.Schema) (*parquetFile, error) {
	engine := duck.Open(duck.Config{Threads: 1})
	from, into, err := os.Pipe()
	if err != nil {
		engine.Close()
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	f := &parquetFile{batches: make(chan arrow.RecordBatch), cancel: cancel, ended: make(chan struct{})}
	copied := make(chan struct{})
	go func() {
		defer engine.Close()
		defer into.Close() //nolint:errcheck // DuckDB has written through a descriptor of its own
		batches := duck.Batches{Schema: schema, Next: func() (arrow.RecordBatch, error) { return f.next(ctx) }}
		promise, _ := schema.Metadata().GetValue(metadataKey)
		options := fmt.Sprintf("USE_TMP_FILE false, ROW_GROUP_SIZE_BYTES %d, KV_METADATA {%s: %s}",
			rowGroupBytes, metadataKey, duck.Text(promise))
		// With one thread the rows keep their order anyway, and only then may a row group be limited in bytes.
		if f.failure = engine.Exec(ctx, "SET preserve_insertion_order = false"); f.failure == nil {
			_, f.failure = engine.CopyBatches(ctx, batches, fmt.Sprint("/dev/fd/", into.Fd()), options)
		}
		close(copied)
	}()
	go func() {
		defer close(f.ended)
		defer from.Close()      //nolint:errcheck // only read
		_, _ = io.Copy(f, from) // neither end can fail
		<-copied
	}()
	return f, nil
}

func (f *parquetFile) next(ctx context.Context) (arrow.RecordBatch, error) {
	select {
	case batch, open := <-f.batches:
		if !open {
			return nil, io.EOF
		}
		return batch, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write takes what comes out of the pipe.
func (f *parquetFile) Write(data []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.made.Write(data)
}

func (f *parquetFile) write(out io.Writer, batch arrow.RecordBatch, last bool) error {
	select {
	case f.batches <- batch:
	case <-f.ended:
		last = true
	}
	if last {
		close(f.batches)
		<-f.ended
		f.cancel()
		if f.failure != nil {
			return fmt.Errorf("cannot write Parquet: %w", f.failure)
		}
	}
	f.mu.Lock()
	made := f.made
	f.made = bytes.Buffer{}
	f.mu.Unlock()
	_, err := made.WriteTo(out)
	return err
}

// abandon leaves the file without its footer, which no reader takes.
func (f *parquetFile) abandon(io.Writer) {
	f.cancel()
	<-f.ended
}
