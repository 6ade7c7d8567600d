package postgres

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark/internal/server/service"
)

// Until it has logged in, a client gets this long, and messages of this size.
const (
	loginTime  = 10 * time.Second
	loginBytes = 10_000
)

// greet reads up to the start-up message, and switches to TLS on the way. Its error
// is io.EOF after a cancel request, which is all that its connection is for.
func (c *conn) greet() (*pgproto3.StartupMessage, error) {
	secure := false
	for range 3 { // a client may try two kinds of encryption first
		message, err := c.wire.ReceiveStartupMessage()
		if err != nil {
			return nil, err
		}
		switch message := message.(type) {
		case *pgproto3.StartupMessage:
			if c.tls != nil && !secure {
				return nil, fail(stateNotAuthorized, "this server requires TLS; connect with sslmode=require")
			}
			return message, nil
		case *pgproto3.CancelRequest:
			c.cancelQuery(message)
			return nil, io.EOF
		}
		_, wantsTLS := message.(*pgproto3.SSLRequest)
		reply := "N"
		if wantsTLS && c.tls != nil && !secure {
			reply = "S"
		}
		if _, err := io.WriteString(c.socket, reply); err != nil {
			return nil, err
		}
		if reply == "S" {
			c.use(tls.Server(c.socket, c.tls)) // which drops any plain text sent ahead
			secure = true
		}
	}
	return nil, fail(stateProtocol, "expected a start-up message")
}

// login checks the token, and applies the start-up options.
func (c *conn) login(startup *pgproto3.StartupMessage) error {
	options := maps.Clone(startup.Parameters)
	extensions := slices.DeleteFunc(slices.Sorted(maps.Keys(options)), func(name string) bool { return !strings.HasPrefix(name, "_pq_.") })
	if startup.ProtocolVersion != pgproto3.ProtocolVersion30 || len(extensions) > 0 {
		c.wire.Send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: extensions})
	}
	c.wire.Send(&pgproto3.AuthenticationCleartextPassword{})
	if err := c.flush(); err != nil {
		return err
	}
	message, err := c.wire.Receive()
	if err != nil {
		return err
	}
	password, ok := message.(*pgproto3.PasswordMessage)
	if !ok || !c.Admits(service.Postgres, c.socket.RemoteAddr().String(), password.Password) {
		return fail(stateWrongPassword, "the password is wrong; use the token that the server printed, with any user name")
	}
	c.wire.Send(&pgproto3.AuthenticationOk{})

	c.values["session_authorization"] = options["user"]
	if options["database"] != "" {
		c.database = options["database"]
	}
	commandLine, err := parseOptions(options["options"])
	for _, name := range append(extensions, "user", "database", "options") {
		delete(options, name)
	}
	maps.Copy(options, commandLine)
	for name, value := range options {
		if err == nil {
			_, err = c.set(name, value)
			// Drivers send their machine's zone unasked. If its name is unknown, they are told the real one.
			if err != nil && strings.EqualFold(name, "timezone") && failureOf(err).state != stateUnsupported {
				c.notice("TimeZone stays " + c.values["timezone"] + ": " + err.Error())
				err = nil
			}
		}
	}
	c.initial = maps.Clone(c.values)
	_, _ = rand.Read(c.secret[:])
	return err
}

// parseOptions reads the start-up parameter "options", such as -c error=2% --time_limit=1s.
// A backslash keeps a space within a value.
func parseOptions(line string) (map[string]string, error) {
	options := map[string]string{}
	for word := range strings.FieldsSeq(strings.NewReplacer(`\\`, `\`, `\ `, "\x00").Replace(line)) {
		if word == "-c" {
			continue
		}
		name, value, found := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "--"), "-c"), "=")
		if !found {
			return nil, fail(stateSyntax, "the start-up option %q is not like -c name=value", word)
		}
		options[strings.ReplaceAll(name, "-", "_")] = strings.ReplaceAll(value, "\x00", " ")
	}
	return options, nil
}

func (s *Server) cancelQuery(request *pgproto3.CancelRequest) {
	s.mu.Lock()
	target := s.conns[request.ProcessID]
	s.mu.Unlock()
	if target != nil && subtle.ConstantTimeCompare(target.secret[:], request.SecretKey) == 1 {
		if cancel := target.cancel.Load(); cancel != nil {
			(*cancel)(fail(stateCancelled, "cancelled at the client's request"))
		}
	}
}
