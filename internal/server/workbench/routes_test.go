package workbench

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// call sends a GET, or a POST if there is a body. The response is closed when the test ends.
func call(t *testing.T, url, bearer, body string) (status int, header http.Header, content io.Reader) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, response.Header, response.Body
}

// begin starts a run, and gives its id and a function that reads its next event.
func begin(t *testing.T, api, sql string) (id string, next func() event) {
	_, _, stream := call(t, api+"runs", token, string(must(json.Marshal(map[string]string{"sql": sql}))))
	lines := bufio.NewReader(stream)
	next = func() (e event) {
		if err := json.Unmarshal(must(lines.ReadBytes('\n'))[len("data: "):], &e); err != nil {
			t.Fatal(err)
		}
		must(lines.ReadByte())
		return e
	}
	return next().ID, next
}

func last(next func() event) event {
	for {
		if e := next(); e.View == nil || e.View.State != reading {
			return e
		}
	}
}

func TestRoutes(t *testing.T) {
	slow.Test(t)
	site := serve(t, openDemo(t), ballpark.Policy{Queries: 1, Wait: 1, ResultBytes: 1 << 20}).URL
	api := site + "/api/workbench/"
	id, next := begin(t, api, "SELECT range AS n FROM range(1500)")
	if v := last(next).View; len(v.Rows) != shownRows || v.Count != "1,500 rows" || len(v.Notes) != 1 {
		t.Errorf("a long answer has %d of %s, and the notes %v", len(v.Rows), v.Count, v.Notes)
	}
	if _, _, csv := call(t, api+"runs/"+id+"/csv", token, ""); !strings.HasSuffix(string(must(io.ReadAll(csv))), "\n1499\n") {
		t.Error("the CSV lacks the rows that the table leaves out")
	}

	t.Run("only the page is open", func(t *testing.T) {
		for path, body := range map[string]string{
			"token": "", "catalog": "", "complete": "{}", "outline": "{}", "rewrite": "{}", "maps": "{}", "runs": "{}", "runs/" + id + "/stop": "{}",
			"runs/" + id + "/csv": "", "explore/board": "{}", "explore/survey": "{}", "explore/tally": "{}",
		} {
			if status, _, _ := call(t, api+path, "wrong", body); status != http.StatusUnauthorized {
				t.Errorf("%s: status %d", path, status)
			}
		}
		if status, header, _ := call(t, site, "", ""); status != http.StatusOK || !strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("the page: status %d, %v", status, header)
		}
	})

	t.Run("bad requests say why", func(t *testing.T) {
		for path, want := range map[string]string{
			"runs/gone/csv": "run the query again", "runs/" + id + "/pdf": "the formats are", "runs/" + id + "/svg?kind=pie": "unknown chart type",
		} {
			if status, _, body := call(t, api+path, token, ""); status != http.StatusBadRequest || !strings.Contains(string(must(io.ReadAll(body))), want) {
				t.Errorf("%s: status %d, or no %q", path, status, want)
			}
		}
		for _, c := range []struct{ path, body, want string }{
			{"runs", `{"check": "gone"}`, "run the query again"}, {"runs", `{"sql": "SELECT 1", "map": "gone"}`, "no_map"},
			{"rewrite", `{"text": "SELECT 1", "from": -5, "to": 99, "control": "colour"}`, "no control"},
			{"maps", strings.Repeat(" ", mapBytes+1), "at most 16 MiB"}, {"explore/board", `{"table": "nope"}`, "unknown table"},
			{"explore/tally", `{"facets": [{"picked": [0]}]}`, "no such bar"}, {"explore/tally", `{"wanted": [0]}`, "no such chart"},
		} {
			if status, _, body := call(t, api+c.path, token, c.body); status < 400 || !strings.Contains(string(must(io.ReadAll(body))), c.want) {
				t.Errorf("%s: status %d, or no %q", c.path, status, c.want)
			}
		}
	})

	t.Run("the sandbox and the limits apply", func(t *testing.T) {
		refused := func(sql, code string) {
			_, next := begin(t, api, sql)
			if e := last(next); e.Error == nil || e.Error.Code != code {
				t.Errorf("%s: got %+v, want the code %s", sql, e, code)
			}
		}
		refused(fmt.Sprintf("FROM read_text('%s/a.txt')", t.TempDir()), ballpark.CodeForbidden)
		refused("CREATE SAMPLE s ON demo_events STRATIFIED BY (os)", ballpark.CodeForbidden)
		refused("FROM demo_events", ballpark.CodeLimit)

		id, next := begin(t, api, slowQuery)
		if v := next().View; v.State != reading {
			t.Fatalf("%+v", v)
		}
		refused("SELECT 1", ballpark.CodeBusy)
		call(t, api+"runs/"+id+"/stop", token, "{}")
		if v := last(next).View; v.State != stopped || len(v.Rows) != 7 {
			t.Errorf("%+v", v)
		}
	})

	t.Run("every example runs and has a chart", func(t *testing.T) {
		list := examples("demo_events")
		if len(list) != strings.Count(exampleScript, ";") || examples("demo") != nil {
			t.Errorf("found %d examples", len(list))
		}
		for _, example := range list {
			id, next := begin(t, api, example.SQL)
			if e := last(next); e.Error != nil {
				t.Errorf("%s: %v", example.Title, e.Error)
			} else if status, _, _ := call(t, api+"runs/"+id+"/svg", token, ""); status != http.StatusOK {
				t.Errorf("%s: status %d", example.Title, status)
			}
		}
	})
}

func TestOldAnswersAreForgotten(t *testing.T) {
	sized := func(n int) *ballpark.Answer { return &ballpark.Answer{Rows: [][]any{{strings.Repeat("x", n)}}} }
	r := newRuns(1000, func(bytes int64) error {
		if bytes > 10_000 {
			return errors.New("no room")
		}
		return nil
	})
	has := func(id string) bool { _, err := r.find(id); return err == nil }
	for _, step := range []struct {
		id   string
		size int
		want string
	}{{"a", 400, "a"}, {"b", 400, "ab"}, {"b", 500, "ab"}, {"c", 400, "bc"}, {"d", 5000, "d"}, {"c", 10_000, ""}, {"a", 1, "a"}} {
		r.keep(step.id, question{}, sized(step.size))
		kept := strings.Map(func(id rune) rune {
			if !has(string(id)) {
				return -1
			}
			return id
		}, "abcd")
		if kept != step.want {
			t.Errorf("after %+v, kept %q", step, kept)
		}
	}
	for i := range keptRuns {
		r.keep(fmt.Sprint(i), question{}, &ballpark.Answer{})
	}
	if has("a") || !has("0") {
		t.Errorf("kept %d runs", len(r.kept))
	}
}
