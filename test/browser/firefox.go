package browser

import (
	"bufio"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/chromedp/chromedp/kb"
	"github.com/coder/websocket"
)

const firefoxPath = "/usr/bin/firefox-esr"

// firefoxPreferences turn off background traffic. Without DNS, only numeric addresses remain.
const firefoxPreferences = `
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");
user_pref("browser.region.network.url", "");
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.safebrowsing.malware.enabled", false);
user_pref("browser.safebrowsing.phishing.enabled", false);
user_pref("browser.safebrowsing.downloads.enabled", false);
user_pref("app.normandy.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("toolkit.telemetry.enabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("extensions.systemAddon.update.enabled", false);
user_pref("extensions.getAddons.cache.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
`

// webDriverKeys maps the keys of package kb to WebDriver's codes.
var webDriverKeys = strings.NewReplacer(
	kb.Backspace, "\ue003", kb.Tab, "\ue004", kb.Enter, "\ue006", kb.Escape, "\ue00c", kb.PageUp, "\ue00e", kb.PageDown, "\ue00f",
	kb.End, "\ue010", kb.Home, "\ue011", kb.ArrowLeft, "\ue012", kb.ArrowUp, "\ue013", kb.ArrowRight, "\ue014", kb.ArrowDown, "\ue015")

const webDriverShift = "\ue008"

// A Firefox is a [Browser] that is driven through WebDriver BiDi. It is not safe for concurrent use.
type Firefox struct {
	t          testing.TB
	ctx        context.Context
	connection *websocket.Conn
	tabID      string
	commandID  int
	pageErrors []string
}

// A jsonObject holds the parameters of a command.
type jsonObject map[string]any

// LaunchFirefox starts a headless Firefox, which is closed when the test ends. It skips
// the test unless Firefox is installed.
func LaunchFirefox(t testing.TB) *Firefox {
	t.Helper()
	if _, err := os.Stat(firefoxPath); err != nil {
		t.Skipf("needs %s: apt-get install firefox-esr", firefoxPath)
	}
	profile := t.TempDir()
	requireNoError(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o666))
	ctx, cancel := context.WithTimeout(context.Background(), testTimeout)
	cmd := exec.CommandContext(ctx, firefoxPath, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank")
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1", "MOZ_DISABLE_NONLOCAL_CONNECTIONS=1")
	stderr, stderrWriter := io.Pipe()
	// Wait returns when the child processes have closed stderr too, and so stopped writing to the profile.
	cmd.Stderr, cmd.WaitDelay = stderrWriter, 10*time.Second
	requireNoError(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		stderrWriter.CloseWithError(cmd.Wait())
	}()
	t.Cleanup(func() {
		cancel()
		<-exited
	})

	address, err := readBiDiAddress(stderr)
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	requireNoError(t, err)
	f := &Firefox{t: t, ctx: ctx}
	f.connection, _, err = websocket.Dial(ctx, address+"/session", nil) //nolint:bodyclose // Dial closes it
	requireNoError(t, err)
	t.Cleanup(func() { _ = f.connection.CloseNow() })
	f.connection.SetReadLimit(-1)
	f.sendCommand("session.new", jsonObject{"capabilities": jsonObject{}})
	f.sendCommand("session.subscribe", jsonObject{"events": []string{"log.entryAdded"}})
	f.tabID = f.sendCommand("browsingContext.create", jsonObject{"type": "tab"}).Context
	return f
}

func readBiDiAddress(stderr io.Reader) (string, error) {
	var output strings.Builder
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		if address, found := strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on "); found {
			return address, nil
		}
		fmt.Fprintln(&output, lines.Text())
	}
	return "", errors.Join(fmt.Errorf("%s exited before it listened:\n%s", firefoxPath, &output), lines.Err())
}

// A commandResult has the members that this package reads, of any command's result.
type commandResult struct {
	Context string `json:"context"`
	Result  struct {
		Value string `json:"value"`
	} `json:"result"`
	ExceptionDetails *struct {
		Text string `json:"text"`
	} `json:"exceptionDetails"`
}

// sendCommand waits for the result, and records the errors that the page logs meanwhile.
func (f *Firefox) sendCommand(method string, params jsonObject) commandResult {
	f.t.Helper()
	f.commandID++
	command, err := json.Marshal(jsonObject{"id": f.commandID, "method": method, "params": params})
	requireNoError(f.t, err)
	requireNoError(f.t, f.connection.Write(f.ctx, websocket.MessageText, command))
	for {
		_, data, err := f.connection.Read(f.ctx)
		requireNoError(f.t, err)
		var message struct {
			Type   string        `json:"type"`
			Result commandResult `json:"result"`
			Event  struct {
				Level string `json:"level"`
				Text  string `json:"text"`
			} `json:"params"`
		}
		requireNoError(f.t, json.Unmarshal(data, &message))
		switch {
		case message.Type == "error" || message.Result.ExceptionDetails != nil:
			f.t.Fatalf("%s: %s", command, data)
		case message.Type == "success":
			return message.Result
		case message.Event.Level == "error":
			f.pageErrors = append(f.pageErrors, message.Event.Text)
		}
	}
}

// OpenURL implements [Browser].
func (f *Firefox) OpenURL(url string) {
	f.t.Helper()
	f.sendCommand("browsingContext.navigate", jsonObject{"context": f.tabID, "url": url, "wait": "complete"})
}

// ReloadPage implements [Browser].
func (f *Firefox) ReloadPage() {
	f.t.Helper()
	f.sendCommand("browsingContext.reload", jsonObject{"context": f.tabID, "wait": "complete"})
}

// TraverseHistory implements [Browser].
func (f *Firefox) TraverseHistory(delta int) {
	f.t.Helper()
	f.sendCommand("browsingContext.traverseHistory", jsonObject{"context": f.tabID, "delta": delta})
}

// ResizeViewport implements [Browser].
func (f *Firefox) ResizeViewport(width, height int64) {
	f.t.Helper()
	f.sendCommand("browsingContext.setViewport", jsonObject{"context": f.tabID, "viewport": jsonObject{"width": width, "height": height}})
}

// EvalJSON implements [Browser].
func (f *Firefox) EvalJSON(expression string) jsontext.Value {
	f.t.Helper()
	return jsontext.Value(f.sendCommand("script.evaluate", jsonObject{
		"expression": "Promise.resolve((" + expression + ")).then(JSON.stringify)", "target": jsonObject{"context": f.tabID}, "awaitPromise": true,
	}).Result.Value)
}

// PressKeys implements [Browser].
func (f *Firefox) PressKeys(keys string, holdsShift bool) {
	f.t.Helper()
	var actions []jsonObject
	addAction := func(kind, key string) { actions = append(actions, jsonObject{"type": kind, "value": key}) }
	for _, key := range webDriverKeys.Replace(keys) {
		isShifted := holdsShift || unicode.IsUpper(key)
		if isShifted {
			addAction("keyDown", webDriverShift)
		}
		addAction("keyDown", string(key))
		addAction("keyUp", string(key))
		if isShifted {
			addAction("keyUp", webDriverShift)
		}
	}
	f.performActions("key", actions)
}

// ClickPoint implements [Browser].
func (f *Firefox) ClickPoint(x, y float64) {
	f.t.Helper()
	f.performActions("pointer", []jsonObject{{"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}})
}

func (f *Firefox) performActions(source string, actions []jsonObject) {
	f.t.Helper()
	f.sendCommand("input.performActions", jsonObject{"context": f.tabID, "actions": []jsonObject{{"type": source, "id": source, "actions": actions}}})
}

// ListErrors implements [Browser].
func (f *Firefox) ListErrors() []string { return f.pageErrors }
