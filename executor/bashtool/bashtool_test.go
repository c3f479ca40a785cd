//go:build unix

package bashtool_test

import (
	"encoding/json/v2"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/executor/bashtool"
)

func runScript(t *testing.T, options bashtool.Options, script string) bashtool.Result {
	t.Helper()
	result, err := options.Run(t.Context(), bashtool.Args{Script: script})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func newSegment(command string, status int, output string) bashtool.Segment {
	return bashtool.Segment{Command: command, Status: &status, Output: output}
}

func newSkippedSegment(command string) bashtool.Segment {
	return bashtool.Segment{Command: command, Skipped: true}
}

func newResult(status int, segments ...bashtool.Segment) bashtool.Result {
	return bashtool.Result{Status: status, Segments: segments}
}

func TestSegments(t *testing.T) {
	for script, expected := range map[string]bashtool.Result{
		"echo a; echo b >&2; (exit 3)":     newResult(3, newSegment("echo a", 0, "a\n"), newSegment("echo b >&2", 0, "b\n"), newSegment("(exit 3)", 3, "")),
		"false && echo no || echo yes":     newResult(0, newSegment("false", 1, ""), newSkippedSegment("echo no"), newSegment("echo yes", 0, "yes\n")),
		"set -e; false; echo no":           newResult(1, newSegment("set -e", 0, ""), newSegment("false", 1, ""), newSkippedSegment("echo no")),
		"kill -KILL $$; echo no":           newResult(137, newSegment("kill -KILL $$", 137, ""), newSkippedSegment("echo no")),
		"trap '' TERM; kill 0; echo alive": newResult(0, newSegment("trap '' TERM", 0, ""), newSegment("kill 0", 0, ""), newSegment("echo alive", 0, "alive\n")),
		"cat; echo $0 $#":                  newResult(0, newSegment("cat", 0, ""), newSegment("echo $0 $#", 0, "bash 0\n")),
		`printf 'a\0\377é\1\t'; :`:         newResult(0, newSegment(`printf 'a\0\377é\1\t'`, 0, "a??é?\t"), newSegment(":", 0, "")),
		"{ echo a; echo b >&2; echo c;}":   newResult(0, newSegment("{ echo a; echo b >&2; echo c;}", 0, "a\nb\nc\n")),
		"echo a\nenable -n kill; exit 4":   newResult(4, newSegment("echo a ...", 4, "a\n")), // untracked
		"":                                 newResult(0, newSegment("", 0, "")),
		"# nothing":                        newResult(0, newSegment("# nothing", 0, "")),
	} {
		if diff := cmp.Diff(expected, runScript(t, bashtool.Options{MaxOutput: math.MaxInt}, script)); diff != "" {
			t.Errorf("%q (-expected +actual):\n%s", script, diff)
		}
	}
}

func TestScriptEnvironmentMatchesPlainBash(t *testing.T) {
	directory := t.TempDir()
	startupFile := filepath.Join(directory, "startup")
	if err := os.WriteFile(startupFile, []byte("export READS=x$READS"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, extra := range [][]string{nil, {"SHELLOPTS=nounset"}, {"SHELLOPTS=errexit"}, {"a.b=c", "BASH_FUNC_greet%%=() { echo hi\n}", "BASH_ENV=" + startupFile}} {
		env := append([]string{"PATH=" + os.Getenv("PATH"), "SHLVL=1"}, extra...)
		for _, script := range []string{"env | sort", "pwd; greet; echo $READS $-", "echo 'unclosed", "--version", "echo >&3", "trap; grep -E 'Sig(Ign|Blk)' /proc/self/status"} {
			bash := exec.Command("bash", "-c", "--", script)
			bash.Dir, bash.Env = directory, env
			expected, _ := bash.CombinedOutput() // the status is compared below
			actual := runScript(t, bashtool.Options{Dir: directory, Env: env}, script)
			if output := joinOutputs(actual); output != string(expected) || actual.Status != bash.ProcessState.ExitCode() {
				t.Errorf("%q with %q: got %d and %q, expected %v and %q", script, extra, actual.Status, output, bash.ProcessState, expected)
			}
		}
	}
}

func TestLongOutputIsTruncatedAndShortOutputsStayWhole(t *testing.T) {
	const largeOutput = "{ echo first; head -c 20000000 /dev/zero; echo last; }"
	expected := newResult(0, newSegment("echo before", 0, "before\n"), newSegment(largeOutput, 0, "first\n????\n[19999991 bytes left out]\n?????last\n"), newSegment("echo after", 0, "after\n"))
	if diff := cmp.Diff(expected, runScript(t, bashtool.Options{MaxOutput: 33}, "echo before; "+largeOutput+"; echo after")); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

// callTool returns the result that a model would receive, and its size.
func callTool(t *testing.T, script string) (result bashtool.Result, size int) {
	t.Helper()
	args, _ := json.Marshal(bashtool.Args{Script: script})
	text, err := bashtool.New(bashtool.Options{}).Run(t.Context(), args)
	if err != nil || json.Unmarshal([]byte(text), &result) != nil {
		t.Fatalf("got %.200q, %v", text, err)
	}
	return result, len(text)
}

func joinOutputs(result bashtool.Result) (output string) {
	for _, segment := range result.Segments {
		output += segment.Output
	}
	return output
}

func TestEncodedResultFitsMaxOutput(t *testing.T) {
	for name, script := range map[string]string{
		"binary":        `printf '\0\377%.0s' {1..50000}`,
		"line feeds":    `yes '' | head -n 100000`,
		"quotes":        `printf '"\\\t%.0s' {1..50000}`,
		"colors":        `printf '\e[31mx\e[0m%.0s' {1..50000}`,
		"many segments": strings.Repeat("printf %0100d 7\n", 1024),
		"untracked":     strings.Repeat("printf %0100d 7\n", 5000),
	} {
		if _, size := callTool(t, script); size < 31<<10 || size > 32<<10 {
			t.Errorf("%s: the result has %d bytes, expected 31 to 32 KiB", name, size)
		}
	}
}

func TestMergedSegmentsKeepOutputAndFailures(t *testing.T) {
	var script, expectedOutput strings.Builder
	for index := range 1000 {
		if index == 500 {
			script.WriteString("(exit 9)\n")
		}
		fmt.Fprintln(&script, "echo", index)
		fmt.Fprintln(&expectedOutput, index)
	}
	result, size := callTool(t, script.String())
	if output := joinOutputs(result); size > 32<<10 || output != expectedOutput.String() {
		t.Errorf("the result has %d bytes, and the output is %q", size, output)
	}
	index := slices.IndexFunc(result.Segments, func(segment bashtool.Segment) bool { return *segment.Status == 9 })
	if index < 1 || result.Segments[index].Command != "(exit 9)" || !strings.HasSuffix(result.Segments[index-1].Command, " commands]") {
		t.Errorf("the failed command has the index %d in %v", index, result.Segments)
	}
}

func TestEscapeSequencesAreRemoved(t *testing.T) {
	result, _ := callTool(t, `printf '\e]0;title\a\e[1;3'; printf 'x\n'; { printf '\e[3'; sleep 0.02; printf '1mred\e[0m\n'; }`)
	if output, expected := joinOutputs(result), "?[1;3x\nred\n"; output != expected {
		t.Errorf("got %q, expected %q", output, expected)
	}
}

func TestProcessSubstitutionKeepsLastLine(t *testing.T) {
	for _, filter := range []string{"tee log", "sleep 0.05; cat", "sort"} {
		for range 5 {
			result := runScript(t, bashtool.Options{Dir: t.TempDir()}, "exec > >("+filter+") 2>&1; echo last")
			if output := joinOutputs(result); output != "last\n" {
				t.Fatalf("%s: the output is %q", filter, output)
			}
		}
	}
}

func TestNilEnvWithholdsCredentials(t *testing.T) {
	credentials := []string{
		"ANTHROPIC_API_KEY=x", "OPENAI_KEY2=x", "AWS_SECRET_ACCESS_KEY=x", "AWS_SESSION_TOKEN=x", "GH_TOKEN=x", "GITHUB_PAT=x",
		"PGPASSWORD=x", "MYSQL_PWD=x", "DB_PASS=x", "npm_config__authToken=x", "apiKey=x", "SENTRY_DSN=x", "BW_SESSION=x",
		"DATABASE_URL=postgres://app:hunter2@db/app", "CACHE=redis://:hunter2@cache", "STORAGE=AccountName=a;AccountKey=b",
		"OTEL_EXPORTER_OTLP_HEADERS=x-api-key=b", "CLAUDE=sk-ant-" + strings.Repeat("x", 20), "IDENTITY=-----BEGIN RSA PRIVATE KEY-----",
		"GIT_CONFIG_VALUE_0=Authorization: Basic eA==",
	}
	settings := []string{
		"MAX_TOKENS=9", "TOKENIZERS_PARALLELISM=false", "KEYBOARD=us", "GOPRIVATE=example.com", "GIT_AUTHOR_NAME=A", "GIT_ASKPASS=/bin/true",
		"SSH_AUTH_SOCK=/tmp/agent", "GOPROXY=https://example.com:8080/@v", "REMOTE=ssh://git@example.com:22/a", "PYTHONPATH=/a/secret:/b",
		"GIT_CONFIG_KEY_0=http.extraHeader",
	}
	for _, entry := range slices.Concat(credentials, settings) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	inherited := strings.Split(joinOutputs(runScript(t, bashtool.Options{}, "env")), "\n")
	explicit := strings.Split(joinOutputs(runScript(t, bashtool.Options{Env: os.Environ()}, "env")), "\n")
	for _, entry := range credentials {
		if slices.Contains(inherited, entry) || !slices.Contains(explicit, entry) {
			t.Errorf("%s must be passed only with an explicit Env", entry)
		}
	}
	for _, entry := range append(settings, "GIT_CONFIG_VALUE_0=") {
		if !slices.Contains(inherited, entry) {
			t.Errorf("%s is withheld", entry)
		}
	}
}

func TestInvalidInputIsRejected(t *testing.T) {
	const maxScriptSize = 128<<10 - 1
	directory := t.TempDir()
	for _, test := range []struct {
		options          bashtool.Options
		script, expected string
	}{
		{bashtool.Options{Dir: directory + "/missing"}, ":", `missing": no such file or directory`},
		{bashtool.Options{Dir: os.DevNull}, ":", `Options.Dir is "/dev/null": not a directory`},
		{bashtool.Options{Timeout: -time.Second}, ":", "Options.Timeout is -1s"},
		{bashtool.Options{MaxOutput: -1}, ":", "Options.MaxOutput is -1"},
		{bashtool.Options{}, strings.Repeat("#", maxScriptSize+1), "has 131072 bytes, and the limit is 131071"},
		{bashtool.Options{}, "echo \x00", "NUL at byte 5"},
	} {
		if _, err := test.options.Run(t.Context(), bashtool.Args{Script: test.script}); err == nil || !strings.Contains(err.Error(), test.expected) {
			t.Errorf("got %v, expected %q", err, test.expected)
		}
	}
	if actual := runScript(t, bashtool.Options{}, "exit 7 "+strings.Repeat("#", maxScriptSize-7)); actual.Status != 7 {
		t.Errorf("the longest script ended with %d", actual.Status)
	}
	t.Setenv("PATH", directory)
	if _, err := (bashtool.Options{}).Run(t.Context(), bashtool.Args{}); err == nil || !strings.Contains(err.Error(), `"bash": executable file not found`) {
		t.Errorf("with no Bash: %v", err)
	}
}

func TestConcurrentCallsAreIsolated(t *testing.T) {
	tool := bashtool.New(bashtool.Options{})
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() {
			actual, err := tool.Run(t.Context(), fmt.Appendf(nil, `{"script":"echo %d; exit %[1]d; :"}`, i))
			expected := fmt.Sprintf(`{"status":%d,"segments":[{"command":"echo %[1]d","status":0,"output":"%[1]d\n"},`+
				`{"command":"exit %[1]d","status":%[1]d},{"command":":","skipped":true}]}`, i)
			if actual != expected || err != nil {
				t.Errorf("got %s, %v, expected %s", actual, err, expected)
			}
		})
	}
	calls.Wait()
}
