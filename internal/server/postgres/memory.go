package postgres

import (
	"io"

	"github.com/ballpark-sql/ballpark"
)

// maxValueBytes is the length of the longest name and value of a variable, so that they need no counting.
const maxValueBytes = 4096

// reckon counts the connection's statements and portals towards the server's memory.
// The gate counts their rows.
func (c *conn) reckon() error {
	var bytes int64
	for name, s := range c.statements {
		bytes += int64(len(name)) + s.bytes()
	}
	for _, p := range c.portals {
		bytes += p.bytes + p.statement.bytes() // which it keeps even if that is closed
	}
	return c.kept.Set(bytes)
}

func (s *statement) bytes() int64 {
	const perStatement, perField = 128, 160
	return int64(perStatement + len(s.sql) + 4*len(s.params) + perField*len(s.fields))
}

// A meter counts a long message towards the server's memory while it arrives and is answered.
// The protocol's reader makes room for a whole message at once, so the size of a read tells its length.
type meter struct {
	io.Reader
	hold    *ballpark.Hold
	longest int
}

func (m *meter) Read(p []byte) (int, error) {
	const ordinary = 64 << 10
	if len(p) > max(ordinary, m.longest) {
		m.longest = len(p)
		if err := m.hold.Set(2 * int64(len(p))); err != nil { // decoding makes a copy
			return 0, err
		}
	}
	return m.Reader.Read(p)
}

// reset is for when the message has been answered.
func (m *meter) reset() {
	if m.longest > 0 {
		m.longest = 0
		_ = m.hold.Set(0) // shrinking never fails
	}
}
