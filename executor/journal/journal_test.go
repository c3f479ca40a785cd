package journal_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
	"github.com/ordain-go/ordain/executor/journal"
)

func requireNoError(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func openJournal(t *testing.T, path string) *journal.Journal {
	t.Helper()
	j, err := journal.Open(path)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, j.Close()) })
	return j
}

func assertCheckpoint(t *testing.T, path string, expected executor.Checkpoint) {
	t.Helper()
	actual, found := openJournal(t, path).GetCheckpoint()
	if diff := cmp.Diff(expected, actual); diff != "" || found != (expected.Version != 0) {
		t.Fatalf("found is %t (-expected +actual):\n%s", found, diff)
	}
}

func newTool(name string, run func() string) executor.Tool {
	return executor.NewTool(name, "", func(context.Context, struct{}) (string, error) { return run(), nil })
}

// newConfig returns an agent whose sub-agent takes turnCount turns, and then asks a question.
func newConfig(turnCount int) executor.Config[string] {
	work := slices.Repeat([]executor.Reply{executortest.Calls("work", "{}", "work", "{}")}, turnCount)
	subagent := executor.Config[string]{
		Model:      executortest.Script(append(work, executortest.Calls("ask", `{"question":"Which?"}`), executor.Reply{Text: "Worked."})),
		Tools:      []executor.Tool{newTool("work", func() string { return strings.Repeat("x", 500) })},
		TextResult: true, Concurrency: 1, Suspend: &executor.BuiltinTool{Name: "ask"},
	}
	return executor.Config[string]{
		Model:      executortest.Script{executortest.Calls("delegate", `{"prompt":"Work."}`), {Text: "Done.", Usage: executor.Usage{Input: 1}}, {Text: "Again."}},
		Tools:      []executor.Tool{executor.NewAgentTool("delegate", "", subagent)},
		TextResult: true, Compaction: &executor.Compaction{TriggerTokens: 1, KeepTurns: 1, Model: executortest.Script{{Text: "Summary."}}},
	}
}

func TestEverySavedCheckpointIsReadBack(t *testing.T) {
	path, config := filepath.Join(t.TempDir(), "journal"), newConfig(2)
	j := openJournal(t, path)
	assertCheckpoint(t, path, executor.Checkpoint{})
	config.OnCheckpoint = func(ctx context.Context, checkpoint executor.Checkpoint) error {
		for range 2 { // a resume can save a checkpoint that has not changed
			requireNoError(t, j.Save(ctx, checkpoint))
			assertCheckpoint(t, path, checkpoint)
		}
		return nil
	}
	for range 2 { // the second conversation replaces the first
		result, _ := executor.Run(t.Context(), config, "Go.")
		j = openJournal(t, path)
		result, err := executor.Resume(t.Context(), config, result.Checkpoint, "The first.")
		requireNoError(t, err)
		result, err = executor.ContinueConversation(t.Context(), config, result.Checkpoint, "More.")
		requireNoError(t, err)
		requireNoError(t, config.OnCheckpoint(t.Context(), result.Checkpoint))
	}
}

func TestSubagentRecordIsReadBack(t *testing.T) {
	_, checkpoints := writeJournal(t, 0)
	path, checkpoint := filepath.Join(t.TempDir(), "journal"), checkpoints[len(checkpoints)-1]
	checkpoint.OpenTurn.Calls[0].Subagents[0].Sequence = 3
	requireNoError(t, openJournal(t, path).Save(t.Context(), checkpoint))
	assertCheckpoint(t, path, checkpoint)
}

func writeJournal(t *testing.T, turnCount int) (data []byte, checkpoints []executor.Checkpoint) {
	path, config := filepath.Join(t.TempDir(), "journal"), newConfig(turnCount)
	j := openJournal(t, path)
	config.OnCheckpoint = func(ctx context.Context, checkpoint executor.Checkpoint) error {
		checkpoints = append(checkpoints, checkpoint)
		return j.Save(ctx, checkpoint)
	}
	_, err := executor.Run(t.Context(), config, "Go.")
	if _, suspended := errors.AsType[*executor.Suspension](err); !suspended {
		t.Fatalf("got %v, expected a *Suspension", err)
	}
	data, err = os.ReadFile(path)
	requireNoError(t, err)
	return data, checkpoints
}

func TestSizeIsLinearInTurns(t *testing.T) {
	short, _ := writeJournal(t, 4)
	if long, _ := writeJournal(t, 16); len(long) > 4*len(short) {
		t.Errorf("16 turns take %d bytes, expected at most 4 times the %d of 4 turns", len(long), len(short))
	}
}

func writeFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "journal")
	requireNoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestDamagedOrEditedFileIsReadAndAppendedTo(t *testing.T) {
	data, checkpoints := writeJournal(t, 1)
	last := checkpoints[len(checkpoints)-1]
	for name, test := range map[string]struct {
		data     []byte
		expected executor.Checkpoint
	}{
		"torn header":       {data[:5], executor.Checkpoint{}},
		"torn entry":        {data[:len(data)-5], checkpoints[len(checkpoints)-2]},
		"no final newline":  {data[:len(data)-1], last},
		"blank last line":   {slices.Concat(data, []byte("\n")), last},
		"BOM and CRLF":      {slices.Concat([]byte("\uFEFF"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))), last},
		"zeros after crash": {slices.Concat(data, make([]byte, 4096)), last},
	} {
		t.Run(name, func(t *testing.T) {
			path := writeFile(t, test.data)
			assertCheckpoint(t, path, test.expected)
			requireNoError(t, openJournal(t, path).Save(t.Context(), checkpoints[1]))
			assertCheckpoint(t, path, checkpoints[1])
		})
	}
}

func TestOpenRejectsInvalidFile(t *testing.T) {
	const header = "{\"ordain_journal\":1}\n"
	for text, expected := range map[string]string{
		"notes":         "line 1: the file is not a journal",
		header + "{\n":  "line 2: ",
		header + "{}\n": `line 2: the key "fields" is missing`,
		header + `{"fields":{"version":2},"kept_messages":1}` + "\n":                         "kept_messages is 1, expected 0 to 0",
		header + `{"fields":{"version":2},"open_turn":{}}` + "\n":                            "no turn is open",
		header + `{"fields":{"version":2},"open_turn":{"reply":{},"calls":{"0":{}}}}` + "\n": "a key of calls is 0",
	} {
		if _, err := journal.Open(writeFile(t, []byte(text))); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %q", text, err, expected)
		}
	}
}

func TestSecondWriterIsRefused(t *testing.T) {
	data, checkpoints := writeJournal(t, 1)
	path := writeFile(t, data)
	first, second := openJournal(t, path), openJournal(t, path)
	requireNoError(t, first.Save(t.Context(), checkpoints[0]))
	if err := second.Save(t.Context(), checkpoints[1]); err == nil || !strings.Contains(err.Error(), "another writer") {
		t.Errorf("got %v, expected an error about another writer", err)
	}
	assertCheckpoint(t, path, checkpoints[0])
}

func TestResumeAfterProcessIsKilled(t *testing.T) {
	const pathVariable = "ORDAIN_TEST_JOURNAL"
	var startedTools []string
	config := executor.Config[string]{
		Model:      executortest.Script{executortest.Calls("finished", "{}", "killed", "{}", "queued", "{}"), {Text: "Done."}},
		TextResult: true, Concurrency: 1,
	}
	for _, name := range []string{"finished", "killed", "queued"} {
		config.Tools = append(config.Tools, newTool(name, func() string {
			if startedTools = append(startedTools, name); name == "killed" && os.Getenv(pathVariable) != "" {
				_, _ = os.Stdout.WriteString("!")
				time.Sleep(time.Minute)
			}
			return name
		}))
	}
	if path := os.Getenv(pathVariable); path != "" {
		config.OnCheckpoint = openJournal(t, path).Save
		_, err := executor.Run(t.Context(), config, "Go.")
		t.Fatalf("the child's run returned %v, expected it to be killed", err)
	}

	path := filepath.Join(t.TempDir(), "journal")
	self, err := os.Executable()
	requireNoError(t, err)
	child := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), pathVariable+"="+path)
	output, err := child.StdoutPipe()
	requireNoError(t, err)
	requireNoError(t, child.Start())
	_, err = output.Read(make([]byte, 1))
	requireNoError(t, errors.Join(err, child.Process.Kill()))
	_ = child.Wait() // reports the kill

	checkpoint, _ := openJournal(t, path).GetCheckpoint()
	result, err := executor.Resume(t.Context(), config, checkpoint, "")
	requireNoError(t, err)
	var contents []string
	for _, toolResult := range result.Checkpoint.Messages[2].Results {
		prefix, _, _ := strings.Cut(toolResult.Content, ":")
		contents = append(contents, prefix)
	}
	if diff := cmp.Diff([][]string{{"finished", "interrupted", "queued"}, {"queued"}}, [][]string{contents, startedTools}); diff != "" {
		t.Errorf("results and started tools (-expected +actual):\n%s", diff)
	}
}
