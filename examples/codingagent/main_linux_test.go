package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json/v2"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
	"github.com/ordain-go/ordain/executor/journal"
)

const (
	// agentVariable makes the test binary the agent.
	agentVariable = "ORDAIN_TEST_AGENT"
	agentTimeout  = 2 * time.Minute
)

func TestMain(m *testing.M) {
	if os.Getenv(agentVariable) != "" {
		main()
		return
	}
	m.Run()
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filterEnvironment returns the variables whose names match, which excludes every provider's key.
func filterEnvironment(names string) []string {
	pattern := regexp.MustCompile(`(?i)^(` + names + `)=`)
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return !pattern.MatchString(entry) })
}

// A workspace is an agent's working directory, with its journal.
type workspace struct {
	*testing.T
	directory   string
	args        []string
	environment []string
}

// newWorkspace uses the demo if there are no replies.
func newWorkspace(t *testing.T, replies ...executor.Reply) *workspace {
	t.Parallel()
	w := &workspace{T: t, directory: t.TempDir(), environment: filterEnvironment(`PATH|HOME|npm_config_(cache|registry|userconfig|globalconfig)`)}
	if len(replies) > 0 {
		script, err := json.Marshal(replies, json.OmitZeroStructFields(true))
		requireNoError(t, err)
		w.writeFile("script.json", script)
		w.args = []string{"-model", "script:script.json"}
	}
	return w
}

func (w *workspace) writeFile(name string, data []byte) {
	requireNoError(w.T, os.WriteFile(filepath.Join(w.directory, name), data, 0o600))
}

func (w *workspace) assertFile(name, expected string) {
	w.Helper()
	if actual, _ := os.ReadFile(filepath.Join(w.directory, name)); string(actual) != expected {
		w.Errorf("%s has %q, expected %q", name, actual, expected)
	}
}

func (w *workspace) listResults() (results []executor.ToolResult) {
	store, err := journal.Open(filepath.Join(w.directory, "codingagent.journal"))
	requireNoError(w.T, err)
	checkpoint, _ := store.GetCheckpoint()
	requireNoError(w.T, store.Close())
	for _, message := range checkpoint.Messages {
		results = append(results, message.Results...)
	}
	return results
}

// An agent is the program, with pipes for a terminal.
type agent struct {
	*testing.T
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

func (w *workspace) startAgent(args ...string) *agent {
	executable, err := os.Executable()
	requireNoError(w.T, err)
	ctx, cancel := context.WithTimeout(w.Context(), agentTimeout)
	a := &agent{T: w.T, cmd: exec.CommandContext(ctx, executable, slices.Concat(w.args, args)...)}
	a.cmd.Dir, a.cmd.Env, a.cmd.Stderr = w.directory, append(w.environment, agentVariable+"=1", "GORACE=atexit_sleep_ms=0"), w.Output()
	a.input, err = a.cmd.StdinPipe()
	requireNoError(w.T, err)
	output, err := a.cmd.StdoutPipe()
	requireNoError(w.T, err)
	a.output = bufio.NewReader(output)
	requireNoError(w.T, a.cmd.Start())
	w.Cleanup(func() { cancel(); _ = a.cmd.Wait() })
	return a
}

// expectOutput reads until each of texts has appeared, in order.
func (a *agent) expectOutput(texts ...string) {
	a.Helper()
	for _, text := range texts {
		var read []byte
		for !bytes.HasSuffix(read, []byte(text)) {
			next, err := a.output.ReadByte()
			if read = append(read, next); err != nil {
				a.Fatalf("expected %q, but the output ended after:\n%s", text, read)
			}
		}
	}
}

func (a *agent) sendLine(line string, expected ...string) {
	a.Helper()
	_, err := fmt.Fprintln(a.input, line)
	requireNoError(a.T, err)
	a.expectOutput(expected...)
}

func (a *agent) quitAgent() {
	a.Helper()
	requireNoError(a.T, a.input.Close())
	requireNoError(a.T, a.cmd.Wait())
}

func (a *agent) killAgent() {
	requireNoError(a.T, a.cmd.Process.Kill())
	_ = a.cmd.Wait() // it reports the signal
}

func newBashReply(scripts ...string) (reply executor.Reply) {
	for _, script := range scripts {
		reply.Calls = append(reply.Calls, executor.Call{Name: "bash", Args: fmt.Sprintf(`{"script":%q}`, script)})
	}
	return reply
}

func TestAgentHasAtMost200Lines(t *testing.T) {
	source, err := os.ReadFile("main.go")
	if count := bytes.Count(source, []byte("\n")); err != nil || count > 200 {
		t.Errorf("main.go has %d lines: %v", count, err)
	}
}

func TestDemo(t *testing.T) {
	a := newWorkspace(t).startAgent()
	a.sendLine("Hello.", "I will start a clock", "Allow bash")
	a.sendLine("y", "Allow bash")
	a.sendLine("y", "$ pwd\n", "tick 1", "That is all.", "[3500 tokens in")
	a.sendLine("Stop it.", `\"running\":false`, "The demo ends here.")
	a.quitAgent()
}

func TestKillInTheMiddleOfATurnAndResume(t *testing.T) {
	w := newWorkspace(t,
		newBashReply("echo first >>log; (setsid sleep 60 >liveness 2>&1 &)", "echo second >>log; echo blocked; sleep 60 >liveness", "echo third >>log"),
		executortest.Calls("read_job", `{"job":1}`), executor.Reply{Text: "Recovered."}, executor.Reply{Text: "Still here."})
	// The pipe reaches EOF when the daemon and the interrupted script have both exited.
	path := filepath.Join(w.directory, "liveness")
	requireNoError(t, syscall.Mkfifo(path, 0o600))
	liveness, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	requireNoError(t, err)
	defer liveness.Close()

	a := w.startAgent()
	a.sendLine("Go.", "Allow bash")
	a.sendLine("y", "Allow bash", "second")
	a.killAgent() // while it waits for a decision

	a = w.startAgent()
	a.expectOutput("Allow bash", "second")
	w.assertFile("log", "")
	a.sendLine("y", "Allow bash", "third")
	a.sendLine("y", "Still running, as job 1", "$ sleep 60")
	a.killAgent() // during the second call
	requireNoError(t, liveness.SetReadDeadline(time.Now().Add(30*time.Second)))
	if _, err := io.ReadAll(liveness); err != nil {
		t.Errorf("a process outlived the agent: %v", err)
	}

	a = w.startAgent()
	a.expectOutput("Recovered.")
	a.sendLine("And now?", "Still here.")
	a.quitAgent()
	w.assertFile("log", "first\nsecond\nthird\n")
	results := w.listResults()
	for i, expected := range []string{`"job":1`, "interrupted", `"status":0`, "there is no job 1"} {
		if !strings.Contains(results[i].Content, expected) {
			t.Errorf("result %d is %q, expected %q in it", i, results[i].Content, expected)
		}
	}
}

func TestDenialAndInterrupt(t *testing.T) {
	w := newWorkspace(t, newBashReply("echo denied >log", "echo blocked; sleep 60"), executor.Reply{Text: "Understood."})
	a := w.startAgent()
	a.sendLine("Go.", "Allow bash")
	a.sendLine("not that file", "Allow bash")
	a.sendLine("y", "$ sleep 60")
	requireNoError(t, a.cmd.Process.Signal(os.Interrupt))
	a.expectOutput("[stopped]", "> ")
	a.sendLine("Never mind.", "Understood.")
	a.quitAgent()
	if w.assertFile("log", ""); !strings.Contains(w.listResults()[0].Content, "not that file") {
		t.Errorf("the results are %+v", w.listResults())
	}
}

func TestCompactionAndBudget(t *testing.T) {
	var replies []executor.Reply
	for i := range 12 {
		replies = append(replies, executor.Reply{Text: fmt.Sprintf("Reply %d.", i), Usage: executor.Usage{Input: int64(100 + i/8*900)}})
	}
	w := newWorkspace(t, replies...)
	a := w.startAgent("-compact", "500", "-budget", "2500")
	for i := range 9 {
		a.sendLine("Next.", fmt.Sprintf("Reply %d.", i))
	}
	a.sendLine("Next.", "[older messages were summarized]", "Reply 9.")
	a.sendLine("Next.", "[stopped]", "budget")
	a.quitAgent()

	a = w.startAgent("-budget", "9000")
	a.expectOutput("Reply 10.")
	a.quitAgent()
}

func TestNpmServer(t *testing.T) {
	const server = "@modelcontextprotocol/server-everything@2026.8.31"
	w := newWorkspace(t,
		executortest.Calls("mcp__get-sum", `{"a":2,"b":3}`, "mcp__get-tiny-image", `{}`, "mcp__get-sum", `{"a":"two"}`),
		executortest.Calls("mcp__trigger-long-running-operation", `{"duration":8,"steps":16}`), executor.Reply{Text: "Done."})
	fetch := exec.CommandContext(t.Context(), "npx", "--yes", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-update-notifier", "--fetch-retries=0", "--package", server, "--call", "true")
	fetch.Dir, fetch.Env = w.directory, filterEnvironment(`PATH|HOME|npm_config_\w+|NODE_EXTRA_CA_CERTS|(https?|no)_proxy`)
	if output, err := fetch.CombinedOutput(); err != nil {
		t.Skipf("cannot fetch %s: %v\n%s", server, err, output)
	}
	w.args = append(w.args, "-mcp", "npx --yes --offline --no-update-notifier "+server)

	a := w.startAgent()
	a.sendLine("Go.\ny\ny\ny", "Allow mcp__trigger")
	a.sendLine("y", "1/16")
	a.killAgent()

	a = w.startAgent() // the tool is read-only, so the call runs again
	a.expectOutput("1/16", "16/16", "Done.")
	a.quitAgent()
	results := w.listResults()
	if !strings.Contains(results[0].Content, "5") || len(results[1].Images) != 1 || !results[2].IsError || results[3].IsError {
		t.Errorf("the results are %+v", results)
	}
}

// The server imitates Claude, and cuts its first stream.
func TestBackendWithKeyAndImage(t *testing.T) {
	w := newWorkspace(t)
	var picture bytes.Buffer
	requireNoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))))
	w.writeFile("screen.png", picture.Bytes())
	events := []string{
		`"message_start","message":{"content":[],"usage":{"input_tokens":3,"cache_read_input_tokens":7}}`,
		`"content_block_start","index":0,"content_block":{"type":"text","text":""}`,
		`"content_block_delta","index":0,"delta":{"type":"text_delta","text":"A black pixel."}`,
		`"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":4}`,
	}
	eventCounts := make(chan int, 2)
	eventCounts <- len(events) - 1
	eventCounts <- len(events)
	close(eventCounts)
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if request.Header.Get("Authorization") != "Bearer dummy-key" || !bytes.Contains(body, base64.StdEncoding.AppendEncode(nil, picture.Bytes())) {
			t.Errorf("the request lacks the key or the image: %s", body)
		}
		response.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events[:<-eventCounts] {
			fmt.Fprintf(response, "event: %s\ndata: {\"type\":%s}\n\n", strings.Split(event, `"`)[1], event)
		}
	}))
	defer server.Close()
	w.environment = append(w.environment, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=dummy-key")

	a := w.startAgent("-model", "claude:m")
	a.sendLine("What is image:missing.png", "[stopped] image:missing.png: open")
	a.sendLine("What is image:screen.png", "A black pixel.", "that reply is void", "A black pixel.", "[10 tokens in, 7 of them cached; 4 out]")
	a.quitAgent()
}
