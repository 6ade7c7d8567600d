package export

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// An encoder makes one file of some batches. Its metadata is that of the first.
type encoder interface {
	write(out io.Writer, batch arrow.RecordBatch, last bool) error
	abandon(out io.Writer)
}

// An arrowStream is an Arrow IPC stream.
type arrowStream struct {
	io.Writer // where the present part goes
	schema    *arrow.Schema
	messages  *ipc.Writer
}

func newArrowStream(schema *arrow.Schema) *arrowStream {
	s := &arrowStream{schema: schema}
	s.messages = ipc.NewWriter(s, ipc.WithSchema(schema))
	return s
}

func (s *arrowStream) write(out io.Writer, batch arrow.RecordBatch, last bool) error {
	s.Writer = out
	if err := s.messages.Write(array.NewRecordBatch(s.schema, batch.Columns(), batch.NumRows())); err != nil || !last {
		return err
	}
	return s.messages.Close()
}

// abandon announces a message that never comes, since a stream that just stops would pass for whole.
func (*arrowStream) abandon(out io.Writer) {
	_, _ = out.Write([]byte{0xff, 0xff, 0xff, 0xff, 8, 0, 0, 0}) // the answer has failed already
}
