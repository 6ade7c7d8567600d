package browser

import (
	"errors"
	"fmt"
	"regexp"
	"time"
)

// Keys that type nothing, as WebDriver spells them.
const (
	KeyTab    = "\ue004"
	Enter     = "\ue006"
	Shift     = "\ue008"
	Control   = "\ue009"
	Escape    = "\ue00c"
	End       = "\ue010"
	Home      = "\ue011"
	Left      = "\ue012"
	Up        = "\ue013"
	Right     = "\ue014"
	Down      = "\ue015"
	Backspace = "\ue003"
)

// A Tab is one page of a browser, in a window of its own.
type Tab struct {
	browser *Browser
	id      string
	// fail hears of any error, and must not return.
	fail func(error)
}

// NewTab opens a blank one. fail hears of any error of its, and must not return.
func (b *Browser) NewTab(fail func(error)) *Tab {
	t := &Tab{browser: b, fail: fail}
	var created struct{ Context string }
	t.check(b.call("browsingContext.create", object{"type": "window"}, &created))
	t.id = created.Context
	t.do("script.addPreloadScript", object{"contexts": []string{t.id}, "functionDeclaration": `() =>
		addEventListener("securitypolicyviolation", (e) => console.error("the content policy blocks", e.violatedDirective, e.sample))`})
	return t
}

func (t *Tab) check(err error) {
	if err != nil {
		t.fail(err)
	}
}

func (t *Tab) do(method string, parameters object) {
	if parameters["contexts"] == nil {
		parameters["context"] = t.id
	}
	t.check(t.browser.call(method, parameters, nil))
}

// Close gives the errors that the tab's pages have logged or thrown, and the breaches of their content policy.
func (t *Tab) Close() []string {
	_ = t.browser.call("browsingContext.close", object{"context": t.id}, nil) // it may be closed
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	return t.browser.logged[t.id]
}

// Resize sets the size of the page.
func (t *Tab) Resize(width, height int) {
	t.do("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}})
}

// Open goes to an address.
func (t *Tab) Open(url string) {
	t.do("browsingContext.navigate", object{"url": url, "wait": "complete"})
}

// Reload loads the page again.
func (t *Tab) Reload() { t.do("browsingContext.reload", object{"wait": "complete"}) }

// Travel goes so many entries forward in the tab's history, or back.
func (t *Tab) Travel(entries int) { t.do("browsingContext.traverseHistory", object{"delta": entries}) }

// Activate brings the tab to the front.
func (t *Tab) Activate() { t.do("browsingContext.activate", object{}) }

// Screenshot gives the page as a PNG.
func (t *Tab) Screenshot() []byte {
	var shot struct{ Data []byte }
	t.check(t.browser.call("browsingContext.captureScreenshot", object{"context": t.id}, &shot))
	return shot.Data
}

type remoteValue struct {
	Value    any
	SharedID string
}

func (t *Tab) evaluate(expression string) (remoteValue, error) {
	var outcome struct {
		Result           remoteValue
		ExceptionDetails *struct{ Text string }
	}
	err := t.browser.call("script.evaluate", object{"expression": expression, "target": object{"context": t.id}, "awaitPromise": true}, &outcome)
	if outcome.ExceptionDetails != nil {
		err = errors.New(outcome.ExceptionDetails.Text)
	}
	return outcome.Result, err
}

// Until waits for a JavaScript expression, as text, to match a pattern, and gives that text. Until then it may throw.
func (t *Tab) Until(expression, pattern string) string {
	text, err := Wait(pattern, func() (string, error) {
		result, err := t.evaluate("(async () => String(await (" + expression + ")))()")
		return fmt.Sprint(result.Value), err
	})
	if err != nil {
		t.fail(fmt.Errorf("%s: %w", expression, err))
	}
	return text
}

// Wait reads some text until it matches a pattern, in which a dot is any character.
func Wait(pattern string, read func() (string, error)) (string, error) {
	wanted := regexp.MustCompile("(?s)" + pattern)
	for start := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		text, err := read()
		if err == nil && wanted.MatchString(text) {
			return text, nil
		} else if time.Since(start) > Patience {
			return "", errors.Join(fmt.Errorf("it never matched %q, and is %.2000q", pattern, text), err)
		}
	}
}

// Type presses each key in turn, while any modifiers are held.
func (t *Tab) Type(keys string, modifiers ...string) {
	var actions []object
	for _, key := range modifiers {
		actions = append(actions, object{"type": "keyDown", "value": key})
	}
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	for _, key := range modifiers {
		actions = append(actions, object{"type": "keyUp", "value": key})
	}
	t.do("input.performActions", object{"actions": []object{{"type": "key", "id": "keyboard", "actions": actions}}})
}

// A Gesture is one act of the mouse.
type Gesture object

// Press and Release are of its main button.
var (
	Press   = Gesture{"type": "pointerDown", "button": 0}
	Release = Gesture{"type": "pointerUp", "button": 0}
)

// Mouse makes some gestures.
func (t *Tab) Mouse(gestures ...Gesture) {
	t.do("input.performActions", object{"actions": []object{{"type": "pointer", "id": "mouse", "actions": gestures}}})
}

// Onto is a move to a point of an element, given as shares of its width and height.
// It waits until nothing covers that point, and scrolls to it if it must.
func (t *Tab) Onto(selector string, across, down float64) Gesture {
	var x, y int
	_, err := fmt.Sscan(t.Until(fmt.Sprintf(`((element) => {
		const point = (box = element.getBoundingClientRect()) => [box.x + %g * box.width, box.y + %g * box.height].map(Math.round);
		const reached = () => element.contains(document.elementFromPoint(...point()));
		if (!reached()) element.scrollIntoView({ block: "center" });
		return reached() && point().join(" ");
	})(document.querySelector(%q))`, across, down, selector), `^\d+ \d+$`), &x, &y)
	t.check(err)
	return Gesture{"type": "pointerMove", "x": x, "y": y}
}

// Click clicks the middle of an element.
func (t *Tab) Click(selector string) { t.Mouse(t.Onto(selector, 0.5, 0.5), Press, Release) }

// ChooseFile gives a file to an input element.
func (t *Tab) ChooseFile(selector, path string) {
	input, err := t.evaluate(fmt.Sprintf("document.querySelector(%q)", selector))
	t.check(err)
	t.do("input.setFiles", object{"element": object{"sharedId": input.SharedID}, "files": []string{path}})
}
