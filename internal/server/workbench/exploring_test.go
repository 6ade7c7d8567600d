package workbench

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/testbed/browser"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// settled is true once every chart has its last counts.
const settled = `facets.childElementCount > 0 && !facets.querySelector(".sharpening") && !facets.innerText.includes("Looking")`

func facet(column string) string { return fmt.Sprintf(`.facet[aria-label=%q]`, column) }

// covers waits for an element to show a count that is right, or whose margin covers the truth, given the rows' condition.
func (p *page) covers(selector, condition string) {
	truth := must(p.site.db.Query(p.Context(), "SELECT count(*) FROM demo_events WHERE "+condition)).Rows[0][0].(int64)
	p.wait("^covers$", func() (string, error) {
		text := p.shows(selector, `^[\d,]+( ± [\d,]+)?$`)
		value, margin, _ := strings.Cut(strings.ReplaceAll(text, ",", "")+" ± 0", " ± ")
		n, half := must(strconv.ParseInt(value, 10, 64)), must(strconv.ParseInt(strings.TrimSuffix(margin, " ± 0"), 10, 64))
		if n-half <= truth && truth <= n+half && half < truth/5 {
			return "covers", nil
		}
		return text + ", not " + render.Count(truth), nil
	})
}

// exploring has the scenes of the Explore mode.
var exploring = []scene{
	{"charts follow a click and a brush, and open as SQL", true, func(p *page) {
		p.signIn()
		p.Click(".explore")
		p.is(settled + " && facets.childElementCount === 11")
		p.shows("#matching", "^400,000 rows$")
		const order = `[...facets.querySelectorAll(".label")].map(e => e.textContent)`
		before := p.Until(order, "android,ios,windows")
		p.shows(facet("latency"), "are NULL")

		p.Click(facet("status") + " .value:last-child")
		p.shows("#filters", `status\s+500`)
		p.covers(facet("os")+" .count", "status = 500 AND os = 'android'")
		p.covers(facet("status")+" .count", "status = 200") // a chart does not filter itself

		area := facet("customer") + " .area"
		p.Mouse(p.Onto(area, 0.05, 0.5), browser.Press, p.Onto(area, 0.32, 0.5), browser.Release)
		p.shows("#filters", `customer\s+10 to 99`)
		const filter = "customer BETWEEN 10 AND 99"
		p.covers("#matching b", filter+" AND status = 500")
		p.covers(facet("status")+" .count", filter+" AND status = 200")
		p.shows("#tip", `^90 to 99\s+rows\s+\d`)
		p.Until(order, "^"+regexp.QuoteMeta(before)+"$")

		p.Type(browser.Right)
		p.shows("#filters", `customer\s+20 to 109`)
		p.is(settled)
		p.Click(facet("os") + " figcaption button")
		p.holds("SELECT os, count(*) AS rows\nFROM demo_events\nWHERE customer >= 20 AND customer < 110\n  AND status IN (500)\n" +
			"GROUP BY 1\nORDER BY 2 DESC\nERROR WITHIN 1% OF MAX")
		p.shows("#grid", "android")

		p.Click("#explore-mode")
		p.Click("#filters .quiet")
		p.shows("#matching", "^400,000 rows$")
		p.Reload()
		p.is(settled)
	}},

	{"charts show their bounds, and then sharpen", false, func(p *page) {
		p.signIn()
		// Its exact counts take too long for a glance on any machine.
		p.run("CREATE TEMP VIEW hashed AS SELECT os, latency FROM demo_events WHERE md5(ts::TEXT) > '1'")
		p.Click("#views summary")
		p.Click("#views .explore")
		p.is(settled)
		glance := p.site.hold(p.T, "explore/tally")
		p.Click(facet("os") + " .value")
		p.asks("explore/tally")
		p.is(`document.querySelector('` + facet("latency") + `').ariaBusy === "true" && matching.ariaBusy === "true"`)

		sharp := p.site.hold(p.T, "explore/tally")
		glance()
		p.shows(facet("latency")+".sharpening .precision", `± \d+%|rough`)
		p.Until(`document.querySelector('`+facet("latency")+` .bounds').getAttribute("d")`, "V")
		sharp()
		p.shows(facet("latency")+":not(.sharpening) .precision", `^(exact|± (1|0\.\d)%)$`)
	}},

	{"charts keep their filters through a restart", false, func(p *page) {
		p.Open(p.site.URL + "/#token=" + token + "&explore=demo_events")
		p.is(settled)
		p.site.restart("another")
		p.Click(facet("os") + " .value")
		p.shows(facet("cdn"), "needs its token")
		p.is(`matching.innerText === ""`)
		p.Click("#token")
		p.Type("another" + browser.Enter)
		p.covers("#matching b", "os = 'android'")
	}},

	{"any view has charts, whose names and values stay text", false, func(p *page) {
		p.signIn()
		p.run(`CREATE TEMP VIEW "a ""b""" AS FROM (VALUES ('<i>it''s', [1], true), ('<i>it''s', [2], false), (NULL, [3], false)) v("<b>", list, "order")`)
		p.Click("#views summary")
		p.Click("#views .explore")
		p.is(settled)
		p.shows(facet("list"), "no chart")
		p.Click(facet("<b>") + " .value")
		p.shows(facet("order"), `false\s+1\s+true\s+1`)
		p.Click("#see-rows")
		p.shows("#status", "^Exact.*2 rows")
		p.is(`!document.querySelector("main i")`)
	}},
}
