package workbench

import (
	"fmt"
	"image/png"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

func TestPage(t *testing.T) {
	slow.Test(t)
	chromium, downloads := launch(t)
	site := serve(t, ballpark.Policy{})
	// signedIn opens the page as the server's link does, and waits for the first example.
	signedIn := func(t *testing.T) *tab {
		p := newTab(chromium, t, site+"/#token="+token)
		p.shows("#status", `^Estimate.*7 rows.*within 2%`)
		return p
	}
	const chartDrawn = `chart.checkVisibility() && chart.naturalWidth > 0`

	t.Run("asks for the token", func(t *testing.T) {
		p := newTab(chromium, t, site)
		p.shows("#sign-in", "Enter the server's token")
		p.press("wrong" + kb.Enter)
		p.shows("#refusal", "did not accept")
		p.press(token + kb.Enter)
		p.shows("#tables", `demo_events.*400,000 rows.*latency\s+double.*SAMPLES\s+base\s+[\d,]+ rows`)
	})

	t.Run("estimates, checks and downloads", func(t *testing.T) {
		p := signedIn(t)
		p.shows("#grid", `✓\s+console\s+13\d\.\d\s+± \d\.\d\s.*android`)
		p.until(chartDrawn, "true")
		p.click("#verify")
		p.shows(".verdict", "every true value is inside its bounds")
		p.shows("#grid", `real error.*console\s+[\d.]+\s+± [\d.]+\s+13\d\.\d{3}\s+\d\.\d\d%`)
		p.download(downloads, "csv", `^os,latency_ms\nconsole,13\d\.\d{6}`)
		p.download(downloads, "svg", `>console</text>.*With 95% confidence`)
		if picture, err := png.Decode(strings.NewReader(p.download(downloads, "png", "PNG"))); err != nil || picture.Bounds().Dx() < 600 {
			t.Errorf("the PNG is bad: %v", err)
		}
		p.choose("kind", "heatmap")
		p.shows("#unchartable", "needs two key columns")
	})

	t.Run("controls rewrite their clauses", func(t *testing.T) {
		p := signedIn(t)
		const query = "SELECT os, avg(latency) AS a FROM demo_events WHERE os <> 'ERROR WITHIN 1%' GROUP BY os"
		for _, c := range []struct{ before, control, value, after string }{
			{"; -- WITHIN 2 SECONDS", "time", "10 SECONDS", "\nWITHIN 10 SECONDS; -- WITHIN 2 SECONDS"},
			{" error within 3% or 0.5 within 9 s", "error", "10%", " ERROR WITHIN 10% within 9 s"},
			{" ERROR WITHIN 12% ON a", "error", "20%", " ERROR WITHIN 12% ON a\nERROR WITHIN 20%"},
			{" -- why\nPRESERVE ORDER OF avg(latency) RESOLUTION 2 WITHIN 9 s", "order", "", " -- why\nWITHIN 9 s"},
			{"\nERROR WITHIN 5%\nAT CONFIDENCE 90%", "error", "", "\nAT CONFIDENCE 90%"},
			{" PRESERVE TREND", "order", "ORDER RESOLUTION 5%", " PRESERVE ORDER RESOLUTION 5%"},
		} {
			p.write(query + c.before)
			p.choose(c.control, c.value)
			p.until("sql.value", "^"+regexp.QuoteMeta(query+c.after)+"$")
		}
		p.shows("#status", "the order is right, except between values within 5%")
		p.write(query + " ERROR WITHIN 3.5% WITHIN 2 seconds")
		p.until(`[...controls.querySelectorAll("select")].map(s => s.selectedOptions[0].text)`, "^3.5%,2 s,not set,default$")
	})

	t.Run("keeps a session, and lists its views and macros", func(t *testing.T) {
		p := signedIn(t)
		p.run("CREATE TEMP MACRO secs(ms) AS ms / 1000")
		p.shows("#macros", `secs\(ms\)\s+temporary`)
		p.run(`CREATE TEMP VIEW "<i>slow" AS SELECT os, secs(latency) AS s FROM demo_events`)
		p.shows("#views", `<i>slow\s+temporary`)
		p.run(`SELECT os, avg(s) FROM "<i>slow" GROUP BY os ERROR WITHIN 5%`)
		p.shows("#grid", `console\s+0\.1\d+\s+± `)
	})

	t.Run("sharpens and stops", func(t *testing.T) {
		p := signedIn(t)
		p.run(slowQuery)
		first := p.shows("#status", `^Reading.*0 of 7 rows settled.*read [\d,]+ of`)
		read := regexp.MustCompile(`read [\d,]+ of`).FindString(first)
		p.until(fmt.Sprintf(`(text => text.startsWith("Reading") && !text.includes(%q))(document.querySelector("#status").innerText)`, read), "true")
		p.press(kb.Escape)
		p.shows("#status", `^Stopped early.*the bounds hold`)
		p.until(`grid.querySelectorAll(".open").length`, "^7$")
		p.download(downloads, "svg", `was not reached.*0 of 7 rows settled; the others are pale`)
	})

	t.Run("marks an error in place, and completes", func(t *testing.T) {
		p := signedIn(t)
		p.run("SELECT '😀',\n  '😀', latncy FROM demo_events")
		p.shows("#fault", `"latncy" not found`)
		p.shows("#painted mark", "^latncy$")

		p.write("nonsense; SELECT nope FROM demo_events")
		p.until("(sql.setSelectionRange(10, 99), true)", "true")
		p.press(kb.Enter, kb.ModifierCtrl)
		p.shows("#painted mark", "^nope$")

		p.write("FROM demo_events SELECT ")
		p.press("lat")
		p.shows("#choices", `^latency\s+double$`)
		p.press(kb.Tab)
		p.until("sql.value + fault.textContent", "SELECT latency$")
		p.press(kb.Tab)
		p.until("document.activeElement.id", "^run$")
		p.press(kb.Enter)
		p.shows("#status", `^Exact.*400,000 rows.*the first 1,000 rows`)
	})

	t.Run("profiles", func(t *testing.T) {
		p := signedIn(t)
		p.do(chromedp.Focus(chromedp.CSS("#answer-tab")))
		p.press(kb.ArrowRight)
		p.shows("#profile", `as asked.*10%\s+[\d.]+ ms\s+[\d,]+\s+base.*exact\s+[\d.]+ m?s\s+400,000`)
		p.click(`[aria-label="Run at 10%"]`)
		p.shows("#status", "within 10%")
		p.until("sql.value", "ERROR WITHIN 10%$")
	})

	t.Run("links and remembers", func(t *testing.T) {
		p := signedIn(t)
		const sql = "SELECT 'a&b=#%+ é' AS s,\n 42 AS n"
		p.run(sql)
		p.shows("#history li", `a&b.*1 row, exact`)
		p.choose("kind", "bar")
		p.click("#link")
		link := p.until("location.href", "#sql=.*chart=bar")
		if stored := p.until("JSON.stringify(localStorage) + document.cookie", ""); strings.Contains(link+stored, token) {
			t.Errorf("the token is in %s or %s", link, stored)
		}

		// The new tab has the token from the first, and runs nothing unasked.
		linked := newTab(chromium, t, link)
		linked.shows("#tables", "demo_events")
		linked.until("[sql.value, kind.value, results.ariaBusy, welcome.hidden]", "^"+regexp.QuoteMeta(sql)+",bar,,false$")
		linked.click("#history li:nth-child(2) button")
		linked.shows("#status", "^Estimate")
		linked.click("#forget")
		linked.until("localStorage.length", "^0$")
	})

	t.Run("data stays text", func(t *testing.T) {
		p := signedIn(t)
		const markup = `</text></td><img src=x onerror=alert(1)><script>alert(1)</script>`
		p.run(fmt.Sprintf(`SELECT s AS "%s", 1 AS n FROM (VALUES ('%[1]s'), ('=1+1')) v(s)`, markup))
		p.shows("#grid", regexp.QuoteMeta(markup)+`.*`+regexp.QuoteMeta(markup)+`.*=1\+1`)
		p.until(chartDrawn, "true")
		p.until(`document.querySelectorAll("img, script").length`, "^3$") // the logo, the chart and the module
		p.download(downloads, "csv", `\n'=1\+1,1\n`)
		if svg := p.download(downloads, "svg", "&lt;img"); strings.Contains(svg, "<img") || strings.Contains(svg, "<script") {
			t.Errorf("markup reached the SVG:\n%s", svg)
		}
	})

	t.Run("fits a phone", func(t *testing.T) {
		p := signedIn(t)
		p.do(chromedp.EmulateViewport(360, 700))
		p.click("#browse")
		p.click("#examples li:nth-child(6) button")
		p.shows("#status", "56 rows")
		p.until(chartDrawn+` && chart.getBoundingClientRect().right <= innerWidth && document.documentElement.scrollWidth <= innerWidth`, "true")
	})
}
