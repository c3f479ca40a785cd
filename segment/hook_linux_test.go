package segment_test

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ordain-go/ordain/segment"
)

// assertSameAsUnhooked runs the command with and without the hook.
func (h *harness) assertSameAsUnhooked() {
	h.Helper()
	var stdout, stderr bytes.Buffer
	plain := exec.Command("bash", h.cmd.Args[1:]...)
	plain.Stdin = h.cmd.Stdin
	plain.Dir, plain.Env, plain.Stdout, plain.Stderr = h.cmd.Dir, slices.Clone(h.cmd.Env), &stdout, &stderr
	if h.config.BashEnv != "" {
		plain.Env = append(plain.Env, "BASH_ENV="+h.config.BashEnv)
	}
	_ = plain.Run() // its state is compared
	h.runShell(plain.ProcessState.String())
	h.assertOutput(stdout.String(), stderr.String())
}

func TestUserBashEnvRunsOnce(t *testing.T) {
	const specialName = `a";echo injected;"b`
	for _, name := range []string{"own", "./own", "$HOME/own", "~/own", `$(echo "own")`, `${NONE:-"own"}`, specialName, `trailing\`, "missing"} {
		for _, script := range []string{`echo "$OWN $BASH_ENV"`, `echo "$OWN $BASH_ENV"; bash -c 'echo $OWN; :'`} {
			for _, flags := range []string{"-c", "-euc"} {
				t.Run(name, func(t *testing.T) {
					h := newHarness(t, true, script)
					for _, file := range []string{"own", specialName, `trailing\`} {
						h.writeFile(file, "echo loaded; OWN=set; false")
					}
					h.cmd.Args[1], h.cmd.Env, h.config.BashEnv = flags, append(h.cmd.Env, "HOME="+h.cmd.Dir, "OWN=unset"), name
					h.assertSameAsUnhooked()
					assertEqual(h, "tracked", h.report != nil && h.report.Code != nil, strings.Contains(script, ";"))
				})
			}
		}
	}
}

func TestOptionsSurviveTheHook(t *testing.T) {
	const list = `echo "$-"; echo "$SHELLOPTS"; false; echo end`
	for _, c := range []struct{ flags, variable, bashEnv, script, reason string }{
		{flags: "-xc", script: `echo "$-"`},
		{flags: "-xc", script: list},
		{flags: "-xc", script: list, bashEnv: "own"},
		{flags: "-euc", script: list},
		{flags: "-c", script: list, variable: "SHELLOPTS=xtrace:errexit"},
		{flags: "-ac", script: list + "; env | grep -c __", reason: "the shell starts with -a"},
		{flags: "-rc", script: list, reason: "the shell is restricted"},
		{flags: "-c", script: list, variable: "BASH_FUNC_exec%%=() { echo mine; }", reason: "the environment redefines exec"},
		{flags: "-lc", script: list, reason: "it runs in a login shell, whose profile must not run twice"},
	} {
		t.Run(c.flags+c.variable, func(t *testing.T) {
			h := newHarness(t, true, c.script)
			h.writeFile("own", "echo own")
			h.writeFile(".bash_profile", "echo profile")
			h.cmd.Args[1], h.config.BashEnv = c.flags, c.bashEnv
			h.cmd.Env = append(h.cmd.Env, "HOME="+h.cmd.Dir, cmp.Or(c.variable, "UNUSED="))
			h.assertSameAsUnhooked()
			if strings.HasPrefix(c.script, list) {
				assertEqual(h, "reason", h.report.Untracked, c.reason)
			}
		})
	}
}

func (h *harness) listReportedScripts() (scripts []string) {
	for _, m := range h.received {
		if m.Type == segment.Hello {
			scripts = append(scripts, m.Script)
		}
	}
	return scripts
}

func TestOnlyTheOutermostScriptIsReported(t *testing.T) {
	const inner = "echo $ORDAIN_EXEC_TRACK; echo b"
	for name, c := range map[string]struct {
		script   string
		wrappers []string
		expected []string
	}{
		"nested":                  {script: `bash -c "$INNER"; :`, expected: []string{`bash -c "$INNER"; :`}},
		"inside a single command": {script: `bash -c "$INNER"`},
		"wrapper":                 {`: snapshot; exec bash -c "$INNER"`, []string{"other", ": snap*"}, []string{inner}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, true, c.script)
			h.cmd.Env, h.config.Wrappers = append(h.cmd.Env, "INNER="+inner), c.wrappers
			h.runShell(exitSuccess)
			h.assertOutput("1\nb\n", "")
			assertEqual(h, "scripts", h.listReportedScripts(), c.expected)
		})
	}
}

func TestSingleCommandNeverStartsTheHelper(t *testing.T) {
	for script, expected := range map[string]bool{"echo a": false, "echo a; :": true} {
		h := newHarness(t, true, script)
		h.config.Helper = append([]string{"/bin/sh", "-c", `: >started; exec "$@"`, "sh"}, h.config.Helper...)
		h.runShell(exitSuccess)
		_, err := os.Stat(filepath.Join(h.cmd.Dir, "started"))
		assertEqual(h, "started for "+script, err == nil, expected)
	}
}

func TestSpecialCharactersInNamesAreQuoted(t *testing.T) {
	const specialName = "a b'\"$(echo x)`echo y`\\{{bashEnv}}"
	runInEachMode(t, "echo a; echo b", func(h *harness) {
		h.tempDir = filepath.Join(h.tempDir, specialName)
		h.requireNoError(os.Mkdir(h.tempDir, 0o700))
		link := filepath.Join(h.cmd.Dir, specialName+"\nenv")
		h.requireNoError(os.Mkdir(link, 0o700))
		h.requireNoError(os.Symlink(h.config.Helper[0], link+"/env"))
		h.config.Helper[0], h.config.Wrappers = link+"/env", []string{specialName, "", "]]; echo z #\n", "#!*", "]]"}
		h.runShell(exitSuccess)
		h.assertOutput("a\nb\n", "")
		assertEqual(h, "reported", string(h.report.Results[1].Output), "b\n")
	})
}

func TestSingleCommandIsReportedOnRequest(t *testing.T) {
	h := newHarness(t, true, "sh -c 'echo a; exit 3'\n")
	h.config.SingleCommands = true
	h.runShell("exit status 3")
	h.assertOutput("a\n", "")
	h.assertMessages("hello", "begin 0", "stdout 0 a\n", "end 0 =3", "done =3")
	assertEqual(h, "source", h.report.Results[0].Source, "sh -c 'echo a; exit 3'")
}

// Node's pipes are sockets. With SHLVL unset, Bash takes one on stdin for a remote login.
func TestShellWithSocketStdinIsReported(t *testing.T) {
	for script, isReported := range map[string]bool{"echo $SHLVL; printenv SHLVL": true, "echo $SHLVL": false} {
		h := newHarness(t, true, script)
		t.Setenv("SHLVL", "")
		fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		h.requireNoError(errors.Join(err, syscall.Close(fds[1])))
		socket := os.NewFile(uintptr(fds[0]), "socket")
		defer socket.Close()
		h.writeFile(".bashrc", "echo bashrc")
		h.writeFile("user", "echo user")
		h.cmd.Stdin, h.cmd.Env, h.config.BashEnv = socket, append(h.cmd.Env, "HOME="+h.cmd.Dir), "user"
		h.assertSameAsUnhooked()
		assertEqual(h, "reported", h.report != nil && h.report.Code != nil, isReported)
	}
}

func TestUserBashEnvIsLoadedAfterTheRouterHasClosed(t *testing.T) {
	h := newHarness(t, true, "echo a; echo b")
	h.writeFile("user", "echo loaded")
	h.cmd.Env, h.config.BashEnv = append(h.cmd.Env, "HOME="+h.cmd.Dir), "~/user"
	h.startRouter()
	h.requireNoError(h.router.Close(t.Context()))
	h.runShell(exitSuccess)
	h.assertOutput("loaded\na\nb\n", "")
}
