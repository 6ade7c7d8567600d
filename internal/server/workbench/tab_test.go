package workbench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/browser"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// A scene is one test of the page. The main ones run in Firefox too.
type scene struct {
	name string
	main bool
	play func(p *page)
}

func TestPage(t *testing.T) {
	slow.Test(t)
	db := openDemo(t)
	for _, each := range []struct {
		name  string
		start func(browser.Options) (*browser.Browser, error)
		// The one that runs only the main scenes also has a dark system.
		all bool
	}{{"Chromium", browser.Chromium, true}, {"Firefox", browser.Firefox, false}} {
		t.Run(each.name, func(t *testing.T) {
			b, err := each.start(browser.Options{Dir: t.TempDir(), Dark: !each.all})
			if errors.Is(err, exec.ErrNotFound) && os.Getenv("BALLPARK_REQUIRE_CLIENTS") == "" {
				t.Skip(err)
			} else if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { must(0, b.Close()) })
			for _, scenes := range [][]scene{writing, signing, answering, seeing, exploring} {
				for _, s := range scenes {
					if s.main || each.all {
						// Each has a port of its own, and so a storage of its own in the browser.
						site := serve(t, db, ballpark.Policy{})
						t.Run(s.name, func(t *testing.T) { s.play((&page{T: t, browser: b, site: site}).newTab()) })
					}
				}
			}
		})
	}
}

// A page is the workbench in one tab, used as a person would.
type page struct {
	*testing.T
	*browser.Tab
	browser *browser.Browser
	site    *site
}

// newTab opens a blank one. The test fails if a page there throws, or breaks its content policy.
func (p *page) newTab() *page {
	other := *p
	other.Tab = p.browser.NewTab(p.fail)
	p.Cleanup(func() {
		for _, message := range other.Close() {
			p.Errorf("the page logged: %s", message)
		}
	})
	other.Resize(1280, 800)
	return &other
}

// fail ends the test, and says which step of its scene it had come to.
func (p *page) fail(err error) {
	p.Fatalf("%v\nat %s", err, regexp.MustCompile(`\w+_test\.go:\d+`).FindAll(debug.Stack(), -1))
}

// signIn opens the server's link, and waits for the first example.
func (p *page) signIn() {
	p.Open(p.site.URL + "/#token=" + token)
	p.shows("#status", `^Estimate.*7 rows.*within 2%`)
}

const (
	editorModule = `(await import("./page/editor.js"))`
	chartDrawn   = `picture.checkVisibility() && !picture.matches(".stale") && chart.naturalWidth > 0`
)

// write replaces the editor's text. The cursor goes to a |, or two select what is between them.
func (p *page) write(marked string) {
	p.Until(fmt.Sprintf(`(({ editor, setText }, parts) => {
		setText(parts.join(""));
		if (parts.length > 1) editor.dispatch({ selection: { anchor: parts[0].length, head: parts.slice(0, -1).join("").length } });
		editor.focus();
		return editor.hasFocus;
	})(%s, %q.split("|"))`, editorModule, marked), "true")
}

// holds waits for the editor to have some text.
func (p *page) holds(text string) { p.Until(editorModule+".text()", "^"+regexp.QuoteMeta(text)+"$") }

func (p *page) run(sql string) {
	p.write(sql)
	p.Type(browser.Enter, browser.Control)
}

// choose picks an option of a select element, once that is enabled.
func (p *page) choose(id, value string) {
	p.Until(fmt.Sprintf(`(s => !s.disabled && (s.focus(), s.value = %q, s.dispatchEvent(new Event("change")), s.value === %[1]q))(document.getElementById(%q))`,
		value, id), "true")
}

// shows waits for the text of an element to match a pattern.
func (p *page) shows(selector, pattern string) string {
	return p.Until(fmt.Sprintf("(e => e.checkVisibility() ? e.innerText : '')(document.querySelector(%q))", selector), pattern)
}

// is waits for some JavaScript to be true.
func (p *page) is(condition string) { p.Until(condition, "^true$") }

func (p *page) wait(pattern string, read func() (string, error)) string {
	text, err := browser.Wait(pattern, read)
	if err != nil {
		p.fail(err)
	}
	return text
}

// asks waits for a request to a route that is held back.
func (p *page) asks(route string) {
	p.wait("true", func() (string, error) { return fmt.Sprint(p.site.asked(route)), nil })
}

// download clicks a format's button, and waits for a file that matches a pattern.
func (p *page) download(format, pattern string) string {
	p.Click("#" + format + ":enabled")
	path := filepath.Join(p.browser.Downloads(), "ballpark."+format)
	defer func() { _ = os.Remove(path) }()
	return p.wait(pattern, func() (string, error) {
		content, err := os.ReadFile(path) // it has content once it is whole
		return string(content), err
	})
}
