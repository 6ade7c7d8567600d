package workbench

import (
	"net/url"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/testbed/browser"
)

const choices = ".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)"

// writing has the scenes in which text could be lost or spoilt.
var writing = []scene{
	{"a draft outlasts a reload, Back and its tab", true, func(p *page) {
		p.signIn()
		p.write("")
		p.Type("SELECT 'never run' ")
		p.Reload()
		p.holds("SELECT 'never run' ")
		p.Open(p.site.URL + "/healthz")
		p.Travel(-1)
		p.holds("SELECT 'never run' ")

		other := p.newTab()
		other.Open(p.site.URL)
		other.holds("SELECT 'never run' ")
		other.write("SELECT 'in another tab' ")
		p.Reload()
		p.holds("SELECT 'never run' ")
	}},

	{"a link or an example keeps the draft, and takes the answer away", true, func(p *page) {
		p.signIn()
		p.write("SELECT 'mine'")
		p.shows("#earlier", "Not the query in the editor")
		p.Open(p.site.URL + "/#sql=" + url.QueryEscape("SELECT 'linked'"))
		p.holds("SELECT 'linked'")
		p.is(`output.hidden && !welcome.hidden && document.getElementById("status").innerText === ""`)
		p.Travel(-1)
		p.holds("SELECT 'mine'")

		p.Click("#examples li:nth-child(2) button")
		p.shows("#status", "the order is right")
		p.shows("#history li:nth-child(2)", `'mine'\s+draft, not run`)
		p.Click("#history li:nth-child(2) button")
		p.holds("SELECT 'mine'")
	}},

	{"completions over a slow link", true, func(p *page) {
		p.signIn()
		const start = "FROM demo_events SELECT "
		p.write(start)
		p.Type("la")
		p.shows(choices, `^latency\s+double$`)
		release := p.site.hold(p.T, "complete")
		p.Type("te" + browser.KeyTab)
		p.holds(start + "latency")

		// Tab comes before any reply, and that is for fewer letters than there are by then.
		p.Type(", c")
		p.asks("complete")
		p.Type("us" + browser.KeyTab)
		release()
		p.holds(start + "latency, customer")
		p.Type(browser.KeyTab)
		p.Until("document.activeElement.id", "^run$")

		// A reply to a word that has been left behind changes nothing.
		p.write(start)
		release = p.site.hold(p.T, "complete")
		p.Type("by")
		p.asks("complete")
		p.Type(browser.KeyTab + " ")
		release()
		p.Type("rev")
		p.shows(choices, `^revenue`)
		p.holds(start + "by rev")
	}},

	{"a completion replaces the whole word", false, func(p *page) {
		p.signIn()
		p.run(`CREATE TEMP VIEW v AS SELECT 1 AS "Unit Price", 2 AS latency`)
		p.shows("#views", "temporary")
		for before, after := range map[string]string{
			"SELECT late|ncy FROM v": "SELECT latency FROM v", `SELECT "Unit P|" FROM v`: `SELECT "Unit Price" FROM v`,
			`SELECT "Un|it" FROM "v"`: `SELECT "Unit Price" FROM "v"`, `SELECT "Unit| FROM "v"`: `SELECT "Unit Price" FROM "v"`,
			"SELECT '😀', medi|(1)": "SELECT '😀', median(1)",
		} {
			p.write(before)
			p.Type(" ", browser.Control)
			p.shows(choices, ".")
			p.Type(browser.Enter)
			p.holds(after)
		}
	}},

	{"clicked names stay apart", false, func(p *page) {
		p.signIn()
		p.write("SELECT|FROM demo_events")
		for _, column := range []string{"os", "cdn"} {
			p.Click(`[title="Insert ` + column + `"]`)
		}
		p.holds("SELECT os, cdn FROM demo_events")
	}},

	{"controls edit their own statement, and can be undone", true, func(p *page) {
		p.signIn()
		const first = "SELECT avg(bytes) FROM demo_events ERROR WITHIN 20%;\n"
		const second = "SELECT os, avg(latency) AS a, count(*) FROM demo_events GROUP BY os PRESERVE ORDER OF a"
		const shown = `[...controls.querySelectorAll("select")].map(s => s.selectedOptions[0].text)`
		p.write(first + "|" + second + " error within 5 PERCENT|")
		p.Until(shown, "^5%,not set,ranking,default$")
		p.choose("order", "ORDER RESOLUTION 5%")
		p.shows("#status", "the order is right for a, except between values within 5%")
		p.choose("time", "10 s")
		p.holds(first + second + " RESOLUTION 5% error within 5 PERCENT\nWITHIN 10 SECONDS")
		p.choose("error", "")
		p.holds(first + second + " RESOLUTION 5%\nWITHIN 10 SECONDS")
		for range 3 {
			p.Type("z", browser.Control)
		}
		p.holds(first + second + " error within 5 PERCENT")

		p.write(strings.Replace(first, "20%", "1_000|", 1) + second)
		p.Until(shown, "^1000,not set,not set,default$")
		p.shows(".cm-line.current", "^SELECT avg")
	}},

	{"the profile follows the statement, and edits that", false, func(p *page) {
		p.signIn()
		const first, second = "SELECT avg(bytes) FROM demo_events ERROR WITHIN 1%;\n", "SELECT avg(latency) FROM demo_events"
		p.write(first + "|" + second + "|")
		p.Click("#answer-tab")
		p.Type(browser.Right)
		p.shows("#profile", `10%\s+[\d.]+ ms\s+[\d,]+\s+base.*exact\s+[\d.]+ m?s\s+400,000`)
		p.Click(`[aria-label="Run at 10%"]`)
		p.shows("#status", "within 10%")
		p.holds(first + second + "\nERROR WITHIN 10%")

		p.Click("#profile-tab")
		p.shows("#profile", "as asked")
		release := p.site.hold(p.T, "outline")
		p.write("SELECT mode(os) FROM demo_events")
		p.shows("#profile", "^Waiting")
		release()
		p.shows("#profile", "no profile.*mode")
	}},

	{"a link restores the query, and a double click runs the one under it", false, func(p *page) {
		p.signIn()
		const sql = "SELECT 'a&b=#%+ é' AS s,\n 42 AS n"
		p.run(sql)
		p.shows("#history li", `a&b.*1 row, exact`)
		p.choose("kind", "bar")
		p.Click("#link")
		link := p.Until("location.href", "#sql=.*chart=bar")
		if stored := p.Until("JSON.stringify(localStorage) + document.cookie", ""); strings.Contains(link+stored, token) {
			p.Errorf("the token is in %s or %s", link, stored)
		}

		// The new tab has the token from the first, and runs nothing unasked.
		linked := p.newTab()
		linked.Open(link)
		linked.shows("#tables", "demo_events")
		linked.holds(sql)
		linked.is(`kind.value === "bar" && !welcome.hidden`)

		// The draft goes on top of the list between the two clicks.
		linked.write("SELECT 'draft'")
		linked.Mouse(linked.Onto("#history li:nth-child(2) button", 0.5, 0.5), browser.Press, browser.Release, browser.Press, browser.Release)
		linked.shows("#status", "^Estimate.*7 rows")
		linked.shows("#history", "'draft'.*a&b.*SELECT os")
		linked.Click("#forget")
		linked.Until("localStorage.length", "^0$")
	}},
}

// signing has the scenes about the token.
var signing = []scene{
	{"asks for the token", true, func(p *page) {
		p.Open(p.site.URL)
		p.shows("#sign-in", "Enter the server's token")
		p.Type("wrong" + browser.Enter)
		p.shows("#refusal", "did not accept")
		p.Type(token + browser.Enter)
		p.shows("#tables", `demo_events.*400,000 rows.*latency\s+double.*SAMPLES\s+base\s+[\d,]+ rows`)
	}},

	{"a restart takes no keys", true, func(p *page) {
		p.signIn()
		p.write("")
		p.Type("SELECT ")
		p.site.restart("another")
		p.Type("count")
		p.shows("#sign-in", "The server has restarted")
		p.Type("(*) FROM demo_events")
		p.holds("SELECT count(*) FROM demo_events")

		p.Click("#dismiss")
		p.Click(".cm-content")
		p.Type(browser.End + " WHERE true ")
		p.holds("SELECT count(*) FROM demo_events WHERE true ")
		p.is(`document.getElementById("sign-in").hidden`)
		p.Type(browser.Enter, browser.Control)
		p.shows("#status", "needs its token")
		p.Click("#token")
		p.Type(p.site.URL + "/#token=another" + browser.Enter)
		p.is(`document.getElementById("sign-in").hidden`)
		p.Click("#run")
		p.shows("#grid", "400,000")
	}},

	{"tabs share only a token that works", false, func(p *page) {
		p.signIn()
		p.site.restart("another")
		second := p.newTab()
		second.Open(p.site.URL)
		second.shows("#sign-in", "Enter the server's token")
		second.is(`sessionStorage.getItem("ballpark.token") === null`)

		p.newTab().Open(p.site.URL + "/#token=another")
		second.shows("#tables", "demo_events")
		p.Activate()
		p.run("SELECT 6 * 7")
		p.shows("#grid", "42")
	}},
}
