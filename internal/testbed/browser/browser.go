// Package browser drives Chromium and Firefox as a person would, for the workbench's tests and its benchmark.
//
// Both speak WebDriver BiDi: Firefox by itself, and Chromium through chromedriver. Neither
// can look up a name, so they reach only servers at 127.0.0.1.
package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

// Patience is how long anything may take before it counts as having failed.
const Patience = 90 * time.Second

// Options say how to start a browser.
type Options struct {
	// Dir takes its profile and, in Downloads, its files.
	Dir string
	// Dark has it act as on a system with a dark theme.
	Dark bool
}

// Downloads is the folder that downloads go to.
func (o Options) Downloads() string { return filepath.Join(o.Dir, "downloads") }

// A Browser is a running one.
type Browser struct {
	Options
	*connection
	process *exec.Cmd
	quit    func() error
}

// Chromium starts one. If that or chromedriver is not installed, the error is exec.ErrNotFound.
func Chromium(options Options) (*Browser, error) {
	binary, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	b := &Browser{Options: options}
	port, err := b.start(exec.Command("chromedriver", "--port=0"), `started successfully on port (\d+)`)
	if err != nil {
		return nil, err
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + filepath.Join(options.Dir, "profile"),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // without which it will not start as root
	}
	if options.Dark {
		args = append(args, "--blink-settings=preferredColorScheme=0")
	}
	chrome := object{"binary": binary, "args": args, "prefs": object{
		"download.default_directory": options.Downloads(), "profile.default_content_setting_values.automatic_downloads": 1,
	}}
	var session struct {
		SessionID    string
		Capabilities struct{ WebSocketURL string }
	}
	driver := "http://127.0.0.1:" + port + "/session"
	capabilities := object{"alwaysMatch": object{"webSocketUrl": true, "goog:chromeOptions": chrome}}
	if err = classic(http.MethodPost, driver, object{"capabilities": capabilities}, &session); err == nil {
		b.quit = func() error {
			return errors.Join(classic(http.MethodDelete, driver+"/"+session.SessionID, object{}, nil), b.process.Process.Kill())
		}
		b.connection, err = connect(session.Capabilities.WebSocketURL)
	}
	return b.ready(err)
}

// Firefox starts one. If it is not installed, the error is exec.ErrNotFound.
func Firefox(options Options) (*Browser, error) {
	binary, err := exec.LookPath("firefox-esr")
	if err != nil {
		binary = "firefox"
	}
	var preferences bytes.Buffer
	for name, value := range (object{
		"network.dns.disabled": true, "network.proxy.type": 0, "network.captive-portal-service.enabled": false,
		"network.connectivity-service.enabled": false, "datareporting.policy.dataSubmissionEnabled": false,
		"datareporting.healthreport.uploadEnabled": false, "toolkit.telemetry.enabled": false, "app.update.enabled": false,
		"browser.download.folderList": 2, "browser.download.dir": options.Downloads(), "browser.download.alwaysOpenPanel": false,
		"browser.download.viewableInternally.enabledTypes": "", "ui.systemUsesDarkTheme": map[bool]int{true: 1}[options.Dark],
	}) {
		fmt.Fprintf(&preferences, "user_pref(%q, %#v);\n", name, value)
	}
	if err := os.WriteFile(filepath.Join(options.Dir, "user.js"), preferences.Bytes(), 0o600); err != nil {
		return nil, err
	}
	b := &Browser{Options: options}
	cmd := exec.Command(binary, "--headless", "--no-remote", "--profile", options.Dir, "--remote-debugging-port", "0")
	address, err := b.start(cmd, `WebDriver BiDi listening on (\S+)`)
	if err != nil {
		return nil, err
	}
	if b.connection, err = connect(address + "/session"); err == nil {
		b.quit = func() error {
			_ = b.call("browser.close", object{}, nil) // it may go before it has replied
			return nil
		}
		err = b.call("session.new", object{"capabilities": object{}}, nil)
	}
	return b.ready(err)
}

// start runs a program, and waits for it to print where it listens.
func (b *Browser) start(cmd *exec.Cmd, announcement string) (string, error) {
	if err := os.MkdirAll(b.Downloads(), 0o700); err != nil {
		return "", err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	cmd.Stderr, cmd.Env = cmd.Stdout, append(os.Environ(), "HOME="+b.Dir)
	if err := cmd.Start(); err != nil {
		return "", err
	}
	b.process = cmd
	defer time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() }).Stop()
	var printed string
	for lines, pattern := bufio.NewScanner(output), regexp.MustCompile(announcement); lines.Scan(); {
		if match := pattern.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return match[1], nil
		}
		printed += lines.Text() + "\n"
	}
	return "", errors.Join(fmt.Errorf("%s did not start:\n%s", cmd.Path, printed), cmd.Wait())
}

func (b *Browser) ready(err error) (*Browser, error) {
	if err == nil {
		err = b.call("session.subscribe", object{"events": []string{"log.entryAdded"}}, nil)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// Close ends the browser. After an error, some of its processes may be left.
func (b *Browser) Close() (err error) {
	kill := func() { _ = b.process.Process.Kill() } // it may have ended
	if b.quit != nil {
		err = b.quit()
	}
	if b.quit == nil || err != nil {
		kill()
	}
	defer time.AfterFunc(Patience, kill).Stop()
	_ = b.process.Wait() // its status is of no use
	if b.connection != nil {
		_ = b.socket.CloseNow()
	}
	return err
}

// classic sends a command of WebDriver's older protocol, which opens and closes chromedriver's sessions.
func classic(method, url string, parameters object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	body, _ := json.Marshal(parameters) // it has only plain values
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(err, fmt.Errorf("chromedriver: %s", reply))
	}
	return json.Unmarshal(reply, &struct{ Value any }{result})
}
