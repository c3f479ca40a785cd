package segment_test

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/ordain-go/ordain/segment"
)

func TestSignalsReachTraps(t *testing.T) {
	for _, s := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1} {
		t.Run(s.String(), func(t *testing.T) {
			runInEachMode(t, fmt.Sprintf("trap 'echo trapped; exit 9' %d; { echo ready; while :; do :; done; }; echo never", s), func(h *harness) {
				// The signal must be forwarded even in the foreground of a terminal.
				h.cmd.ExtraFiles = []*os.File{h.openTerminal()}
				h.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3}
				h.startShell()
				h.waitForMessage("stdout 1 ready\n")
				h.requireNoError(h.cmd.Process.Signal(s))
				assertEqual(h, "process state", h.waitForExit(), "exit status 9")
				h.assertOutput("ready\ntrapped\n", "")
			})
		})
	}
}

func TestFatalSignalStopsLaterSegments(t *testing.T) {
	for _, s := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR2, syscall.SIGKILL} {
		t.Run(s.String(), func(t *testing.T) {
			runInEachMode(t, "{ echo ready; read; }; echo never", func(h *harness) {
				h.startShell()
				h.waitForMessage("stdout 0 ready\n")
				h.requireNoError(h.cmd.Process.Signal(s))
				assertEqual(h, "process state", h.waitForExit(), "signal: "+s.String())
				h.assertOutput("ready\n", "")
				h.assertMessages("hello", "begin 0", "stdout 0 ready\n", fmt.Sprintf("end 0 =%d", 128+s), fmt.Sprintf("done =%d", 128+s))
			})
		})
	}
}

func TestIgnoredSignalsStayIgnoredUnderTheHook(t *testing.T) {
	h := newHarness(t, true, "kill -TERM $$; kill -PIPE $$; echo alive")
	h.cmd.Path, h.cmd.Args = "/bin/sh", append([]string{"sh", "-c", `trap '' TERM PIPE; exec "$@"`, "sh"}, h.cmd.Args...)
	h.config.Wrappers = []string{"trap *"} // in case sh is Bash
	h.runShell(exitSuccess)
	assertEqual(h, "reported", string(h.report.Results[2].Output), "alive\n")
}

func TestProcessGroupIsTheCallers(t *testing.T) {
	runInEachMode(t, `read -ra stat </proc/$$/stat; echo "${stat[4]}"`, func(h *harness) {
		h.runShell(exitSuccess)
		h.assertOutput(fmt.Sprintln(syscall.Getpgrp()), "")
	})
}

func TestDescriptorsAreKeptAndNoneAdded(t *testing.T) {
	runInEachMode(t, "echo three >&3; echo ten >&10; ls /proc/$$/fd; ls /proc/self/fd", func(h *harness) {
		reader, writer := h.openPipe()
		h.cmd.ExtraFiles = []*os.File{0: writer, 7: writer}
		plain := exec.Command("bash", h.cmd.Args[1:]...)
		plain.ExtraFiles = h.cmd.ExtraFiles
		expected, err := plain.Output()
		h.requireNoError(err)
		h.runShell(exitSuccess)
		writer.Close()
		h.assertOutput(string(expected), "")
		assertEqual(h, "written", h.readAll(reader), "three\nten\nthree\nten\n")
		assertEqual(h, "untracked", h.report.Untracked, "")
	})
}

func listOpenDescriptors() (names []string) {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestRunLeaksNoResources(t *testing.T) {
	h := newHarness(t, false, "")
	t.Setenv("TMPDIR", h.tempDir)
	_, file := h.openPipe()
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a leak
	descriptors, children := listOpenDescriptors(), listChildren(os.Getpid())
	synctest.Test(t, func(t *testing.T) { // it does not return until every goroutine has
		for _, line := range []string{"bash|-c|echo a; echo b", "bash|-c|echo a", "bash|-c|:; kill $$", "/missing|-c|:; :", "bash|script"} {
			args := strings.Split(line, "|")
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Stdout, cmd.Stderr = file, &h.stderr
			if report, err := segment.Run(cmd, nil); (report == nil) != (cmd.Process == nil) || report == nil && err == nil {
				t.Errorf("%s returned %v and %v", line, report, err)
			}
		}
	})
	assertEqual(h, "descriptors", listOpenDescriptors(), descriptors)
	for pid, line := range listChildren(os.Getpid()) {
		if _, earlier := children[pid]; !earlier {
			t.Errorf("leaked the process %q", line)
		}
	}
	entries, _ := os.ReadDir(h.tempDir)
	assertEqual(h, "files", len(entries), 0)
}

func TestUnusableTemporaryDirectoryMeansUntracked(t *testing.T) {
	h := newHarness(t, false, "echo a; echo b")
	h.tempDir += "/missing"
	h.runShell(exitSuccess)
	h.assertOutput("a\nb\n", "")
	h.assertMessages("hello", "done =0")
	if !strings.Contains(h.report.Untracked, h.tempDir) {
		t.Errorf("the reason is %q", h.report.Untracked)
	}
}

func TestKilledHostLeavesNoDirectory(t *testing.T) {
	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		for target, sign := range map[string]int{"process": 1, "group": -1} {
			t.Run(s.String()+"/"+target, func(t *testing.T) {
				if signal.Ignored(s) {
					t.Skip("the host would inherit an ignored signal")
				}
				h := newHarness(t, false, "")
				self, err := os.Executable()
				h.requireNoError(err)
				reader, writer := h.openPipe()
				host := exec.Command(self, "host", "echo ready; read -t 30")
				host.Env, host.Stdin, host.Stdout = append(h.cmd.Env, "TMPDIR="+h.tempDir), h.cmd.Stdin, writer
				host.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				h.requireNoError(host.Start())
				writer.Close()
				_, err = reader.Read(make([]byte, 1))
				h.requireNoError(err)
				entries, _ := os.ReadDir(h.tempDir)
				assertEqual(h, "directory count", len(entries), 2)

				h.requireNoError(syscall.Kill(sign*host.Process.Pid, s))
				assertEqual(h, "host's state", fmt.Sprint(host.Wait()), "signal: "+s.String())
				h.waitUntilTempDirIsEmpty()
			})
		}
	}
}

func TestShellThatCannotReachThePipesIsUntracked(t *testing.T) {
	for expected, attributes := range map[string]*syscall.SysProcAttr{
		"the shell has another root directory": {Chroot: t.TempDir()},
		"the shell runs as another user":       {Credential: &syscall.Credential{Uid: uint32(os.Geteuid() + 1)}},
	} {
		cmd := exec.Command("bash", "-c", "true; false")
		cmd.SysProcAttr = attributes
		if _, err := segment.ExplainCommand(cmd); fmt.Sprint(err) != expected {
			t.Errorf("ExplainCommand returned %v, expected %q", err, expected)
		}
	}
}
