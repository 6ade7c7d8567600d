package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server"
	"github.com/ballpark-sql/ballpark/internal/testbed/browser"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// stopwatch times in the page, from the last event of the mouse to the end of the frame in which no chart is behind,
// and to when none is still sharpening. It also notes the widest bounds in that frame, of each chart that changed.
const stopwatch = `(() => {
	let began, watch;
	const afterFrame = (then) => requestAnimationFrame(() => setTimeout(then));
	const start = ({ timeStamp, buttons, type }) => {
		if (type === "pointermove" && !buttons) return;
		began = timeStamp;
		watch = window.watch = { charts: [] };
	};
	for (const type of ["pointerdown", "pointermove", "click"]) addEventListener(type, start, true);
	new MutationObserver(() => {
		const [own, since] = [watch, began], behind = [...explore.querySelectorAll("[aria-busy=true]")];
		if (!own) return;
		if (own.charts.length === 0) own.charts = behind;
		if (own.charts.length > 0 && behind.length === 0 && !own.blurs) {
			own.blurs = own.charts.flatMap((chart) => chart.querySelector(".precision")?.textContent ?? []);
			afterFrame(() => (own.followed = performance.now() - since));
		}
		if (own.blurs && !facets.querySelector(".sharpening")) own.sharpened ??= performance.now() - since;
	}).observe(explore, { subtree: true, attributeFilter: ["aria-busy", "class"] });
	return true;
})()`

// A lap is how the charts took one move of the mouse.
type lap struct {
	followed, sharpened time.Duration
	// blurs has the widest bounds of each chart when it had followed, as a percentage of its greatest count.
	blurs []float64
}

// An explorer works the workbench's Explore mode in Chromium.
type explorer struct {
	*bench
	*browser.Tab
	histograms, lists int
}

// explore times how soon the charts of the sales follow the mouse. It needs Chromium and chromedriver.
func (b *bench) explore() {
	b = b.newShop()
	token := rand.Text()
	db := must(ballpark.Open(b.store, ballpark.Options{MemoryBytes: 8 << 30})) // as serve has
	s := must(server.Listen(db, server.Config{HTTP: "127.0.0.1:0", Token: token, Log: slog.New(slog.DiscardHandler)}))
	ctx, cancel := context.WithCancel(b.ctx)
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()
	dir := must(os.MkdirTemp("", "ballpark-browser"))
	chromium := must(browser.Chromium(browser.Options{Dir: dir}))
	stop := func() {
		err := chromium.Close()
		cancel()
		check(errors.Join(err, <-served, db.Close(), os.RemoveAll(dir)))
	}
	defer stop()
	e := &explorer{bench: b, Tab: chromium.NewTab(func(err error) { stop(); check(err) })}
	e.Resize(1600, 1100)
	opening := timed(func() {
		e.Open("http://" + s.HTTP.Addr().String() + "/#explore=sales&token=" + token)
		e.Until(`facets.childElementCount > 0 && !facets.innerText.includes("Looking") && !facets.querySelector("[aria-busy=true]")`, "true")
	})
	e.Until(stopwatch, "true")
	e.histograms = must(strconv.Atoi(e.Until(`facets.querySelectorAll(".area").length`, "")))
	e.lists = must(strconv.Atoi(e.Until(`facets.querySelectorAll(".values").length`, "")))

	heading(fmt.Sprintf("Explore on %s rows, with %d charts", render.Count(b.rows), e.histograms+e.lists),
		"round", "moves", "all follow: median", "95th percentile", "slowest", "bounds then: median", "all sharp: median", "95th percentile")
	defer b.startProfile()()
	var collecting time.Duration
	for round := range b.runs {
		var brushes, clicks []lap
		for i := range e.histograms {
			brushes = append(brushes, e.brush(i)...)
		}
		for i := range e.lists {
			clicks = append(clicks, e.click(i)...)
		}
		report(fmt.Sprint(round+1, ", brushes"), brushes)
		report(fmt.Sprint(round+1, ", clicks"), clicks)
		collecting += timed(func() { check(db.Collect(b.ctx)) })
	}
	fmt.Printf("\nOn a new store and a new server, every chart had its first counts after %s. Between the rounds it cached columns for %s.\n",
		render.Duration(opening), render.Duration(collecting))
}

// nth gives a selector for one of the elements of a class.
func (e *explorer) nth(class string, i int) string {
	return `[aria-label="` + e.Until(fmt.Sprintf(`facets.querySelectorAll(%q)[%d].closest(".facet").ariaLabel`, class, i), "") + `"] ` + class
}

// brush drags over a histogram in steps that each reach a new bin, and then another, and clears them.
func (e *explorer) brush(i int) (laps []lap) {
	for n, h := range []int{i, (i + 1 + e.rng.IntN(e.histograms-1)) % e.histograms} {
		area, at := e.nth(".area", h), 0.02+0.3*e.rng.Float64()
		e.Mouse(e.Onto(area, at, 0.5))
		laps = append(laps, e.lap(false, browser.Press))
		const steps = 6
		for step := range steps {
			at += 0.1
			laps = append(laps, e.lap(n == 1 && step == steps-1, e.Onto(area, at, 0.5)))
		}
		e.Mouse(browser.Release)
	}
	e.Click("#filters .quiet")
	return laps
}

// click picks the first bars of a list one by one, and clears them.
func (e *explorer) click(i int) (laps []lap) {
	for n := range 3 {
		e.Mouse(e.Onto(fmt.Sprintf("%s .value:nth-child(%d)", e.nth(".values", i), n+1), 0.5, 0.5))
		laps = append(laps, e.lap(n == 2, browser.Press, browser.Release))
	}
	e.Click("#filters .chip")
	return laps
}

// lap makes some gestures, and waits for the charts to follow, or with rest set to sharpen.
func (e *explorer) lap(rest bool, gestures ...browser.Gesture) (l lap) {
	e.Until(`!explore.querySelector("[aria-busy=true]")`, "true")
	e.Mouse(gestures...)
	// One wait in the page costs it less than being asked again and again.
	awaited := map[bool]string{false: "watch.followed", true: "watch.followed && watch.sharpened"}[rest]
	result := strings.Split(e.Until(fmt.Sprintf(`new Promise(function look(done) {
		if (%s) done([watch.followed, watch.sharpened ?? 0, ...watch.blurs]); else setTimeout(look, 10, done);
	})`, awaited), ""), ",")
	milliseconds := func(text string) time.Duration { return must(time.ParseDuration(text + "ms")) }
	if l.followed = milliseconds(result[0]); rest {
		l.sharpened = milliseconds(result[1])
	}
	for _, text := range result[2:] {
		blur := map[string]float64{"exact": 0, "rough": 100}[text]
		_, _ = fmt.Sscanf(text, "± %g%%", &blur) // the words stay as they are
		l.blurs = append(l.blurs, blur)
	}
	return l
}

func report(name string, laps []lap) {
	var followed, sharpened []time.Duration
	var blurs []float64
	for _, l := range laps {
		followed, blurs = append(followed, l.followed), append(blurs, l.blurs...)
		if l.sharpened > 0 {
			sharpened = append(sharpened, l.sharpened)
		}
	}
	row(name, len(laps), quantile(followed, 0.5), quantile(followed, 0.95), quantile(followed, 1),
		fmt.Sprintf("%g%%", quantile(blurs, 0.5)), quantile(sharpened, 0.5), quantile(sharpened, 0.95))
}
