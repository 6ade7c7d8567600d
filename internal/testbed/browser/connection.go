package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

type object = map[string]any

// A connection carries commands of WebDriver BiDi. It is safe for concurrent use.
type connection struct {
	socket  *websocket.Conn
	last    atomic.Int64
	waiting sync.Map // of chan message, by the command's id
	closed  chan struct{}

	mu sync.Mutex
	// logged has the errors that pages have logged or thrown, by their tab.
	logged map[string][]string
}

// A message is a reply, or else an event.
type message struct {
	ID             int64
	Result         json.RawMessage
	Error, Message string
	Params         struct {
		Level, Text string
		Source      struct{ Context string }
	}
}

func connect(url string) (*connection, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, url, nil) //nolint:bodyclose // the library does
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(-1)
	c := &connection{socket: socket, closed: make(chan struct{}), logged: map[string][]string{}}
	go c.listen()
	return c, nil
}

func (c *connection) listen() {
	defer close(c.closed)
	for {
		var m message
		if wsjson.Read(context.Background(), c.socket, &m) != nil {
			return
		}
		if reply, wanted := c.waiting.LoadAndDelete(m.ID); wanted {
			reply.(chan message) <- m
		} else if m.Params.Level == "error" {
			c.mu.Lock()
			c.logged[m.Params.Source.Context] = append(c.logged[m.Params.Source.Context], m.Params.Text)
			c.mu.Unlock()
		}
	}
}

// call sends a command, and reads its result into a value unless that is nil.
func (c *connection) call(method string, parameters object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	id, reply := c.last.Add(1), make(chan message, 1)
	c.waiting.Store(id, reply)
	if err := wsjson.Write(ctx, c.socket, object{"id": id, "method": method, "params": parameters}); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return fmt.Errorf("%s: %w", method, ctx.Err())
	case <-c.closed:
		return fmt.Errorf("%s: the browser has gone", method)
	case m := <-reply:
		if m.Error != "" {
			return fmt.Errorf("%s: %s: %s", method, m.Error, m.Message)
		} else if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	}
}
