package workbench

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/testbed/browser"
)

// answering has the scenes in which an answer could be misreported.
var answering = []scene{
	{"estimates, checks and downloads", true, func(p *page) {
		p.signIn()
		p.shows("#grid", `✓\s+console\s+13\d\.\d\s+± \d\.\d\s.*android`)
		p.is(chartDrawn)
		p.download("csv", `^os,latency_ms,latency_ms_lower,latency_ms_upper\nconsole(,13\d\.\d{6,}){3}\n`)
		p.Click("#verify")
		p.shows(".verdict.holds", "every true value is inside its bounds")
		p.shows("#grid", `real error.*console\s+[\d.]+\s+± [\d.]+\s+13\d\.\d{3}\s+\d\.\d\d%`)
		p.download("csv", `_upper,latency_ms_exact,latency_ms_error,latency_ms_in_bounds,in_exact_answer\nconsole(,13\d\.\d+){4},-?\d\.\d+,true,true\n`)
		p.download("svg", `>console</text>.*With 95% confidence.*Checked`)
		if picture, err := png.Decode(strings.NewReader(p.download("png", "PNG.*IEND"))); err != nil || picture.Bounds().Dx() < 600 {
			p.Errorf("the PNG is bad: %v", err)
		}
		p.choose("kind", "heatmap")
		p.shows("#unchartable", "needs two key columns")
	}},

	{"sharpens and stops", true, func(p *page) {
		p.signIn()
		p.run(slowQuery)
		first := p.shows("#status", `^Reading.*0 of 7 rows settled.*read [\d,]+ of`)
		read := regexp.MustCompile(`read [\d,]+ of`).FindString(first)
		p.is(fmt.Sprintf(`(text => text.startsWith("Reading") && !text.includes(%q))(document.querySelector("#status").innerText)`, read))
		p.Type(browser.Escape)
		p.shows("#status", `^Stopped early.*the bounds hold`)
		p.Until(`grid.querySelectorAll(".open").length`, "^7$")
		p.download("svg", `was not reached.*0 of 7 rows settled; the others are pale`)
	}},

	{"the clock runs through a long read", false, func(p *page) {
		p.signIn()
		// The samples give up at once, and the exact query has no news.
		p.run("SELECT sum(latency) FROM demo_events WHERE sha256(repeat(ts::TEXT, 500)) > '0' ERROR WITHIN 0.0001%")
		first := p.shows("#status .facts", `^Reading.* in [\d.]+ s.*now in a long read`)
		p.is(fmt.Sprintf(`(text => text.includes("long read") && text !== %q)(document.querySelector("#status .facts").innerText)`, first))
		p.Click("#stop")
		p.shows("#status", "^Stopped early")
	}},

	{"checks the answer that is shown", false, func(p *page) {
		p.signIn()
		// A second run would be warm, and read further in the time.
		p.run("SELECT cdn, avg(latency * 2) FROM demo_events WHERE bytes % 7 > 0 GROUP BY cdn WITHIN 1 MILLISECOND")
		p.shows("#status", "8 rows")
		const shown = `[...grid.querySelectorAll("td:not(.check, .mark)"), document.querySelector("#status .facts")].map(e => e.innerText)`
		before := p.Until(shown, "±")
		p.Click("#verify")
		p.shows(".verdict", "worst real error")
		p.Until(shown, "^"+regexp.QuoteMeta(before)+"$")
	}},

	{"a check shows what is wrong", false, func(p *page) {
		p.signIn()
		p.run("SELECT customer, avg(latency) AS a FROM demo_events WHERE customer < 30 GROUP BY 1 ORDER BY a DESC LIMIT 5 ERROR WITHIN 20%")
		p.shows("#status", "5 rows")
		p.Click("#verify")
		p.shows(".verdict.differs", `exact answer lacks \d of the 5 rows`)
		p.shows("#grid .extra", `± [\d.]+\s+1\d\d\.\d+\s+[\d.]+%\s+no`)

		p.run("SELECT os, avg(latency - 112) AS a FROM demo_events GROUP BY os ERROR WITHIN 10")
		p.shows("#status", "within 10\\.")
		p.Click("#verify")
		p.shows(".verdict", `worst real error is [\d.]+;`)
		p.is(`!grid.innerText.includes("%")`)

		// The estimate is of the true quantile, and DuckDB only approximates that.
		p.run("SELECT cdn, approx_quantile(bytes, 0.9999) AS q FROM demo_events GROUP BY cdn ERROR WITHIN 50%")
		p.shows("#status", "within 50%")
		p.Click("#verify")
		p.shows(".verdict.fails", "OUTSIDE")
		p.shows("td.outside + td", "outside its bounds")
	}},

	{"shows the settings, and keeps a session", false, func(p *page) {
		p.site.policy.Defaults.Error = "5%"
		p.site.restart(token)
		p.Open(p.site.URL + "/#token=" + token + "&sql=FROM+demo_events+SELECT+avg(latency)")
		p.shows("#welcome", "it is estimated within 5%")
		p.Until("error.selectedOptions[0].text", "^5% by default$")
		p.choose("error", "EXACT")
		p.shows("#status", "^Exact")
		p.run("SET time_limit = '2s'")
		p.Until("time.selectedOptions[0].text", "^2 s by default$")

		p.run("CREATE TEMP MACRO secs(ms) AS ms / 1000")
		p.shows("#macros", `secs\(ms\)\s+temporary`)
		p.run(`CREATE TEMP VIEW "<i>slow" AS SELECT os, secs(latency) AS s FROM demo_events`)
		p.shows("#views", `<i>slow\s+temporary`)
		p.run(`SELECT os, avg(s) FROM "<i>slow" GROUP BY os WITHIN 1 HOUR`)
		p.shows("#grid", `console\s+0\.1\d+`)
	}},
}

// seeing has the scenes about what can be seen.
var seeing = []scene{
	{"marks a mistake, and scrolls to it", true, func(p *page) {
		p.signIn()
		p.run("SELECT '😀',\n  '😀', latncy FROM demo_events")
		p.shows("#fault", `"latncy" not found`)
		p.shows("#editor mark", "^latncy$")
		p.run("nonsense; |SELECT nope FROM demo_events|")
		p.shows("#editor mark", "^nope$")

		p.run("|SELECT" + strings.Repeat("\n  1,", 200) + " 2 FROM demo_evnts")
		p.shows("#fault", "Unknown table demo_evnts")
		p.shows("#editor mark", "^demo_evnts$")
		p.is(`(box => document.elementFromPoint(box.x + 5, box.y + 5).closest("mark") !== null)(editor.querySelector("mark").getBoundingClientRect())`)
	}},

	{"rows can be read", false, func(p *page) {
		p.signIn()
		p.Click(".preview")
		p.shows("#status", "^Exact.*100 rows")
		p.shows("#unchartable", "plain rows")
		p.is(`grid.clientHeight > 0.8 * output.clientHeight`)

		p.run(`SELECT 1234567 AS n, 0.1e0 + 0.2e0 AS x, 2026 AS year, 1234567 AS user_id, 98765.40 AS price`)
		p.shows("#grid tbody", `^\s*1,234,567\s+0\.3\s+2026\s+1234567\s+98,765\.40\s*$`)

		long := strings.Repeat("long_", 30)
		p.run(fmt.Sprintf(`CREATE TEMP VIEW %s AS SELECT repeat('word ', 100) AS %[1]s, '%[1]s' AS b`, long))
		p.Click("#views summary")
		p.Click("#views .preview")
		p.Click("#grid td button")
		p.shows("#grid td", `^(word ){100} less\s*$`)
		p.is(`[...document.querySelectorAll("#grid div, #views .item > span")].every(e => e.scrollWidth <= e.clientWidth) && sidebar.scrollWidth <= sidebar.clientWidth`)
	}},

	{"values on hover, in the system's theme", true, func(p *page) {
		p.signIn()
		p.run("SELECT monthname(ts) AS month, avg(latency) AS a FROM demo_events GROUP BY 1")
		p.shows("#status", "^Exact.*12 rows")
		p.is(chartDrawn)
		p.Mouse(p.Onto("#picture", 0.13, 0.5))
		p.shows("#tip", `^January\s+a\s+\d+\.\d{6}`)
		p.Mouse(p.Onto("#picture", 0.95, 0.5))
		p.shows("#tip", `^December`)

		ground := map[bool]string{false: "255, 255, 255", true: "27, 32, 39"}[p.browser.Dark]
		p.Until(`(c => (c.drawImage(chart, 0, 0), c.getImageData(2, 2, 1, 1).data.slice(0, 3).join(", ")))(document.createElement("canvas").getContext("2d"))`, ground)
		p.Until("getComputedStyle(results).backgroundColor", ground)
	}},

	{"draws a map, after a restart too", true, func(p *page) {
		p.signIn()
		p.run("SELECT ['West', 'Middle', 'East'][1 + customer % 3] AS zone, avg(latency) AS a FROM demo_events GROUP BY 1")
		p.shows("#grid", "Middle")
		p.choose("kind", "map")
		p.shows("#unchartable", "needs its regions")
		bad := filepath.Join(p.TempDir(), "bad.json")
		must(0, os.WriteFile(bad, []byte("a,b"), 0o600))
		p.ChooseFile("#map-file", bad)
		p.shows("#toast", "not a GeoJSON FeatureCollection")
		p.ChooseFile("#map-file", must(filepath.Abs("../../ui/chart/testdata/strip.geojson")))
		p.is(chartDrawn)
		p.Mouse(p.Onto("#picture", 0.5, 0.4))
		p.shows("#tip", "^Middle")

		p.site.restart(token)
		p.run("SELECT ['West', 'Middle', 'East'][1 + customer % 3] AS zone, count(*) AS n FROM demo_events GROUP BY 1 PRESERVE NEIGHBORS")
		p.shows("#grid", `zone\s+n\s`)
		p.is(chartDrawn)
		p.download("svg", "n by zone")
	}},

	{"data stays text", false, func(p *page) {
		p.signIn()
		const markup = `</text></td><img src=x onerror=alert(1)><script>alert(1)</script>`
		p.run(fmt.Sprintf(`SELECT s AS "%s", 1 AS n FROM (VALUES ('%[1]s'), ('=1+1')) v(s)`, markup))
		p.shows("#grid", regexp.QuoteMeta(markup)+`.*`+regexp.QuoteMeta(markup)+`.*=1\+1`)
		p.is(chartDrawn)
		p.Click("#canvas")
		p.Type(browser.Left + browser.Left)
		p.shows("#tip", regexp.QuoteMeta(markup))
		p.Until(`document.querySelectorAll("img, script").length`, "^3$") // the logo, the chart and the module
		p.download("csv", `\n'=1\+1,1\n`)
		if svg := p.download("svg", "&lt;img"); strings.Contains(svg, "<img") || strings.Contains(svg, "<script") {
			p.Errorf("markup reached the SVG:\n%s", svg)
		}
	}},

	{"fits a small window and a phone", true, func(p *page) {
		p.Resize(1024, 640)
		p.signIn()
		p.is(chartDrawn + ` && output.clientHeight >= 320 && output.getBoundingClientRect().bottom <= innerHeight`)
		p.Resize(360, 700)
		p.Click("#browse")
		p.Click("#examples li:nth-child(6) button")
		p.shows("#status", "56 rows")
		const fits = `document.documentElement.scrollWidth <= innerWidth`
		p.is(chartDrawn + ` && chart.getBoundingClientRect().right <= innerWidth && ` + fits)
		p.Click("#explore-mode")
		p.is(settled + " && " + fits)
	}},
}
