//go:build linux || darwin

package transport_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
)

const (
	initializeRequest       = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"capabilities":{}}}`
	initializeResponse      = `{"jsonrpc":"2.0","id":0,"result":{}}`
	initializedNotification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	listRootsRequest        = `{"jsonrpc":"2.0","id":0,"method":"roots/list"}`
)

func formatCall(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"call"}`, id) }

func formatResult(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"result":{}}` }

func formatRelayError(id int, message string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"error":{"code":-32603,"message":%q}}`, id, message)
}

// Shell commands of a scripted server. It exits with 9 if it reads a line other than the expected one.
func formatReadCommand(expected string) string {
	return `read -r line; test "$line" = '` + expected + `' || { echo "read $line" >&2; exit 9; }; `
}

func formatWriteCommand(line string) string { return `echo '` + line + `'; ` }

var handshakeScript = formatReadCommand(initializeRequest) + formatWriteCommand(initializeResponse) + formatReadCommand(initializedNotification)

// startServers relays one script for each generation, and completes the handshake with the first.
func startServers(t *testing.T, scripts ...string) *relayClient {
	var cases strings.Builder
	for generation, script := range scripts {
		fmt.Fprintf(&cases, "%d) %s;; ", generation, script)
	}
	r := newScriptRelay(t, `case $1 in `+cases.String()+`esac`)
	r.Supervisor.MaxRestarts = len(scripts) - 1
	t.Cleanup(func() { t.Log(r.Stderr) })
	c := startRelay(t, r)
	c.sendInput(initializeRequest + "\n")
	c.assertLines(initializeResponse)
	c.sendInput(initializedNotification + "\n")
	return c
}

func TestRelayFailsRequestInFlightAndReplaysHandshake(t *testing.T) {
	c := startServers(t,
		handshakeScript+formatReadCommand(formatCall(1))+`printf '{"jsonrpc":"2.0","id":1,"res'; exit 1`,
		formatReadCommand(initializeRequest)+"exit 2", // a crash during the replay
		handshakeScript+formatReadCommand(formatCall(2))+formatWriteCommand(formatResult("2"))+"cat")
	c.sendInput(formatCall(1) + "\n")
	c.assertLines(formatRelayError(1, "sh exited with code 1"))
	c.sendInput(formatCall(2) + "\n")
	_ = c.stdin.Close()
	c.assertLines(formatResult("2"))
	if c.assertEOF(); c.err != nil || c.exit.Code != 0 {
		t.Errorf("Run = %+v, %v", c.exit, c.err)
	}
}

// scriptRootsRequest requests the roots, with the ID 0 that every generation uses.
var scriptRootsRequest = handshakeScript + formatWriteCommand(listRootsRequest) + formatReadCommand(`{"id":0,"jsonrpc":"2.0","result":{}}`)

func crashAfterRoots(t *testing.T, nextScript string) *relayClient {
	c := startServers(t, scriptRootsRequest+formatReadCommand(formatCall(1))+"exit 1", nextScript)
	c.assertLines(listRootsRequest)
	c.sendInput(`{"id":0,"jsonrpc":"2.0","result":{}}` + "\n" + formatCall(1) + "\n")
	c.assertLines(formatRelayError(1, "sh exited with code 1"), `{"id":"ordain-4","jsonrpc":"2.0","method":"roots/list"}`)
	c.sendInput(formatCall(2) + "\n")
	return c
}

func TestRelayHoldsRequestsUntilServerHasRoots(t *testing.T) {
	t.Parallel()
	c := crashAfterRoots(t, scriptRootsRequest+
		formatReadCommand(`{"jsonrpc":"2.0","id":"ordain-ping-5","method":"ping"}`)+formatWriteCommand(formatResult(`"ordain-ping-5"`))+
		formatReadCommand(formatCall(2))+formatWriteCommand(formatResult("2")))
	c.sendInput(formatResult(`"ordain-4"`) + "\n")
	c.assertLines(formatResult("2"))
	c.assertEOF()
}

func TestRelayRejectsHeldRequestsIfRootsNeverArrive(t *testing.T) {
	c := crashAfterRoots(t, handshakeScript+formatWriteCommand(listRootsRequest)+"cat; printf exiting")
	_ = c.stdin.Close()
	c.assertLines("exiting", formatRelayError(2, "the server is not running; the request was not delivered"))
	c.assertEOF()
}

func TestRelayFailsIfReplayIsRejected(t *testing.T) {
	c := startServers(t,
		handshakeScript+"exit 1",
		formatReadCommand(initializeRequest)+formatWriteCommand(formatRelayError(0, "unsupported version"))+"cat")
	if c.assertEOF(); c.err == nil || !strings.Contains(c.err.Error(), "unsupported version") {
		t.Errorf("Run returned %v, expected the server's error", c.err)
	}
}

func TestRelayAnswersEachPipelinedRequestOnce(t *testing.T) {
	t.Parallel()
	const requestCount, crashCount = 3000, 12 // more than a pipe holds
	// Generation N answers 7N requests, and crashes in the middle of the next response.
	r := newScriptRelay(t, fmt.Sprintf(handshakeScript+`remaining=$(($1 * 7)); test $1 = %d && remaining=-1
		while read -r line; do
			id=${line#*'"id":'}; printf '{"jsonrpc":"2.0","id":%%s,' "${id%%%%,*}"
			test $remaining = 0 && exit 1; remaining=$((remaining - 1)); echo '"result":{}}'
		done`, crashCount))
	r.Supervisor.MaxRestarts = crashCount
	c := startRelay(t, r)
	c.sendInput(initializeRequest + "\n")
	c.assertLines(initializeResponse)
	go func() {
		defer func() { _ = c.stdin.Close() }()
		fmt.Fprintln(c.stdin, initializedNotification)
		for id := range requestCount {
			fmt.Fprintln(c.stdin, formatCall(id+1))
		}
	}()
	output, err := io.ReadAll(c.lines)
	responses := strings.Split(strings.TrimSpace(string(output)), "\n")
	if len(responses) != requestCount || err != nil {
		t.Fatalf("read %d responses, %v; expected %d\n%s", len(responses), err, requestCount, r.Stderr)
	}
	errorCount := 0
	for index, response := range responses {
		if response == formatRelayError(index+1, "sh exited with code 1") {
			errorCount++
		} else if response != formatResult(fmt.Sprint(index+1)) {
			t.Fatalf("response %d is %s", index+1, response)
		}
	}
	// Elsewhere, the requests that are still in the pipe fail too.
	if runtime.GOOS == "linux" && errorCount != crashCount {
		t.Errorf("%d requests failed in %d crashes", errorCount, crashCount)
	}
}
