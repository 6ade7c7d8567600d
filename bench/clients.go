package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballpark-sql/ballpark/internal/testbed/events"
)

// A client runs a query and reads all of its answer.
type client func(sql string) error

// A served is the real binary, serving the store on loopback.
type served struct {
	*bench
	cmd                   *exec.Cmd
	http, postgres, token string
}

func (b *bench) serve() *served {
	check(b.open().Close())
	s := &served{bench: b, cmd: b.command("serve", "--http", "127.0.0.1:0", "--postgres", "127.0.0.1:0", "--log-level", "error")}
	s.cmd.Env, s.cmd.Stderr = append(os.Environ(), "BALLPARK_TOKEN="), os.Stderr
	announcement := must(s.cmd.StdoutPipe())
	check(s.cmd.Start())
	var label string
	must(fmt.Fscan(announcement, &label, &s.http, &label, &s.postgres, &label, &s.token))
	s.http, _, _ = strings.Cut(s.http, "/#")
	return s
}

// stop shuts the server down, and gives its peak memory.
func (s *served) stop() int64 {
	check(s.cmd.Process.Signal(os.Interrupt))
	check(s.cmd.Wait())
	return peakMemory(s.cmd.ProcessState)
}

// warmUp runs the suite with each ending, and gives its queries.
func (s *served) warmUp(endings ...string) (templates []events.Template) {
	query := s.overHTTP()
	for _, template := range s.suite {
		templates = append(templates, template)
		for _, ending := range endings {
			for range warmUps {
				check(query(template.Fill(s.rng) + ending))
			}
		}
	}
	return templates
}

// processorTime is how much the server has used, by its metrics.
func (s *served) processorTime() time.Duration {
	var seconds float64
	request := must(http.NewRequestWithContext(s.ctx, http.MethodGet, s.http+"/metrics", nil))
	check(s.send(http.DefaultClient, request, func(body io.Reader) error {
		_, rest, _ := strings.Cut(string(must(io.ReadAll(body))), "\nprocess_cpu_seconds_total ")
		_, err := fmt.Sscan(rest, &seconds)
		return err
	}))
	return time.Duration(seconds * float64(time.Second))
}

func (s *served) post(via *http.Client, sql, accept string, read func(io.Reader) error) error {
	body := must(json.Marshal(map[string]string{"sql": sql}))
	request := must(http.NewRequestWithContext(s.ctx, http.MethodPost, s.http+"/api/v1/query", bytes.NewReader(body)))
	request.Header.Set("Accept", accept)
	if err := s.send(via, request, read); err != nil {
		return fmt.Errorf("%s: %w", sql, err)
	}
	return nil
}

// send makes a request with the server's token, and reads the body of a success.
func (s *served) send(via *http.Client, request *http.Request, read func(io.Reader) error) error {
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := via.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s", response.Status, text)
	}
	return read(response.Body)
}

func (s *served) overHTTP() client {
	via := &http.Client{Transport: &http.Transport{}}
	return func(sql string) error {
		return s.post(via, sql, "application/json", func(body io.Reader) error {
			var answer struct{ Rows [][]any }
			text, err := io.ReadAll(body)
			if err != nil {
				return err
			}
			return json.Unmarshal(text, &answer)
		})
	}
}

// firstEvent times a query's first answer, says whether that was an interim one, and leaves.
func (s *served) firstEvent(sql string) (took time.Duration, interim bool) {
	start := time.Now()
	check(s.post(http.DefaultClient, sql, "text/event-stream", func(body io.Reader) error {
		event, err := bufio.NewReader(body).ReadString('\n')
		took, interim = time.Since(start), strings.Contains(event, `"final":false`)
		return err
	}))
	return took, interim
}

func (s *served) overPostgres(mode pgx.QueryExecMode) client {
	conn := must(pgx.Connect(s.ctx, s.postgres))
	return func(sql string) error {
		rows, _ := conn.Query(s.ctx, sql, mode)
		_, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
		return err
	}
}
