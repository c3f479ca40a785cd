//go:build linux

package transport_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/transport"
)

// sleepScript prints its pid, and then holds neither stdout nor stderr.
const sleepScript = `sh -c 'echo $$; exec sleep 100 >&- 2>&-'`

// descendantScripts each run sleepScript once. They are for Bash.
var descendantScripts = map[string]string{
	"background job":    sleepScript + " &",
	"job control":       "set -m; " + sleepScript + " &",
	"timeout":           "timeout 100 sh -c 'echo $$ >&3; exec sleep 100 3>&-' 3>&1 >/dev/null 2>&1 &",
	"new session":       "setsid " + sleepScript + " &",
	"orphaned daemon":   "(setsid " + sleepScript + " &)",
	"empty environment": "read; (env -i " + runIDVariable + `="$` + runIDVariable + `" setsid ` + sleepScript + " &)",
	"reset limits":      "(ulimit -S -x hard -m hard; " + sleepScript + "; exit) &",
}

func newBashCommand(script string) *exec.Cmd { return exec.Command("bash", "-c", script) }

func TestEveryDescendantExitsWithTheChild(t *testing.T) {
	t.Parallel()
	for name, script := range descendantScripts {
		for ending, end := range map[string]func(*transport.Process) error{
			"exit":  (*transport.Process).CloseWrite,
			"close": (*transport.Process).Close,
			"abort": (*transport.Process).Abort,
		} {
			t.Run(name+"/"+ending, func(t *testing.T) {
				lastCommand := "cat >/dev/null"
				if ending == "close" {
					lastCommand = "exec sleep 100"
				}
				p := spawnCommand(t.Context(), t, newBashCommand(script+"\n"+lastCommand), withTraceVerification(t), withLogOutput(io.Discard),
					transport.WithKillGrace(time.Millisecond), transport.WithDrainTimeout(200*time.Millisecond))
				writeLine(t, p, "start")
				descendant := openNextProcess(t, p)
				requireNoError(t, callWithTimeout(t, func() error { return errors.Join(end(p), p.Wait()) }))
				descendant.assertExits(t)
			})
		}
	}
}

// The child runs before Spawn can mark it.
func TestDaemonThatDetachesAtOnceExitsWithTheChild(t *testing.T) {
	t.Parallel()
	for range 50 {
		reader, writer, err := os.Pipe()
		requireNoError(t, err)
		cmd := exec.Command("setsid", "--fork", "sh", "-c", "exec sleep 100 >&- 2>&-")
		cmd.ExtraFiles = []*os.File{writer}
		requireNoError(t, callWithTimeout(t, spawnCommand(t.Context(), t, cmd).Wait))
		requireNoError(t, writer.Close())
		readRemainder(t, reader) // EOF means that the daemon has exited
		requireNoError(t, reader.Close())
	}
}

func TestOptionsKeepDaemons(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		options []transport.Option
		kept    map[string]bool
	}{
		{[]transport.Option{transport.WithDaemonsKept()}, map[string]bool{"background job": false, "job control": true, "orphaned daemon": true}},
		{[]transport.Option{transport.WithDaemonsKept(), transport.WithSessionKill()}, map[string]bool{"job control": false, "orphaned daemon": true}},
		{[]transport.Option{transport.WithSessionKill()}, map[string]bool{"job control": false, "orphaned daemon": false}},
	} {
		for name, expected := range test.kept {
			p := spawnCommand(t.Context(), t, newBashCommand(descendantScripts[name]+"\ncat"), test.options...)
			descendant := openNextProcess(t, p)
			requireNoError(t, callWithTimeout(t, p.Close))
			if kept := !descendant.exitsWithin(0); kept != expected {
				t.Errorf("%s with %d options: kept is %t, expected %t", name, len(test.options), kept, expected)
			}
		}
	}
}

// startBystanders starts processes that are not descendants of any child: in the
// host's group, in a session of their own, and orphaned.
func startBystanders(t *testing.T, environment ...string) (bystanders []processHandle) {
	t.Helper()
	for _, script := range []string{"exec " + sleepScript, "exec setsid " + sleepScript, sleepScript + " &", "setsid " + sleepScript + " &"} {
		cmd := newShellCommand(script)
		cmd.Env = append(os.Environ(), environment...)
		bystanders = append(bystanders, openNextProcess(t, startHost(t, cmd)))
	}
	return bystanders
}

func assertRunning(t *testing.T, bystanders []processHandle) {
	t.Helper()
	for index, bystander := range bystanders {
		if bystander.exitsWithin(5 * time.Millisecond) {
			t.Errorf("bystander %d has exited", index)
		}
	}
}

func TestBystandersSurviveShutdown(t *testing.T) {
	t.Parallel()
	const script = "trap '' TERM; (setsid " + sleepScript + " &); exec sleep 100"
	bystanders := startBystanders(t)
	sibling := spawnShell(t, script)
	p := spawnShell(t, script, transport.WithKillGrace(time.Millisecond), transport.WithTermGrace(time.Millisecond))
	daemon := openNextProcess(t, p)
	bystanders = append(append(bystanders, openNextProcess(t, sibling)), startBystanders(t)...)
	requireNoError(t, callWithTimeout(t, p.Close))
	daemon.assertExits(t)
	assertRunning(t, bystanders)
	if sibling.State() != child.StateServing {
		t.Errorf("another child of the host is %v", sibling.State())
	}
}

func TestCopiedEnvironmentDoesNotMakeADescendant(t *testing.T) {
	t.Parallel()
	p := spawnShell(t, `echo "ORDAIN_TREE=$ORDAIN_TREE"; exec cat`)
	entry := requireLine(t, p)
	time.Sleep(120 * time.Millisecond) // for 100 ms, the variable identifies an orphan
	bystanders := startBystanders(t, entry)
	requireNoError(t, callWithTimeout(t, p.Abort))
	assertRunning(t, bystanders)
}

func TestDescendantsExitWhenTheHostIsKilled(t *testing.T) {
	t.Parallel()
	for role, script := range map[string]string{
		"wrapper":  sleepScript + " &",
		"watchdog": "(setsid " + sleepScript + " &)",
	} {
		t.Run(role, func(t *testing.T) {
			if isPortableBuild() && role == "wrapper" {
				t.Skip("POSIX has no signal for the death of a parent")
			}
			bystanders := startBystanders(t)
			host := newHostCommand(t, role, `trap '' TERM HUP IO PIPE; exec 3>&- 4>&- 5>&-; echo $$; `+script+"\nexec sleep 100")
			stdout := startHost(t, host)
			leader, descendant := openNextProcess(t, stdout), openNextProcess(t, stdout)
			bystanders = append(bystanders, startBystanders(t)...)
			requireNoError(t, host.Process.Kill())
			leader.assertExits(t)
			descendant.assertExits(t)
			assertRunning(t, bystanders)
		})
	}
}

func TestDaemonOfNestedHostExitsWithTheOuterChild(t *testing.T) {
	t.Parallel()
	// The inner host starts once Spawn has returned.
	cmd := exec.Command("sh", "-c", `read line; exec "$0" "$1"`, os.Args[0], "(setsid "+sleepScript+" &); exec sleep 100")
	cmd.Env = newHostCommand(t, "wrapper").Env
	p := spawnCommand(t.Context(), t, cmd)
	writeLine(t, p, "start")
	daemon := openNextProcess(t, p)
	requireNoError(t, callWithTimeout(t, p.Abort))
	daemon.assertExits(t)
}

func TestDescendantThatHoldsTheOutputMayFinish(t *testing.T) {
	t.Parallel()
	for _, redirection := range []string{"> >(tee /dev/null) 2>&1", "> >(sleep 0.1; cat)", "> >(exec 2>&-; sleep 0.1; cat)"} {
		var log transport.LockedBuffer
		p := spawnCommand(t.Context(), t, newBashCommand("exec "+redirection+"; "+sequenceScript+"; exit 3"),
			withTraceVerification(t), withLogOutput(&log), transport.WithDrainTimeout(time.Hour))
		assertExit(t, p, 3, child.OutcomeCrashed)
		assertSequence(t, readRemainder(t, p))
		assertWarningCount(t, &log, 0)
	}
}

func TestDescendantThatHoldsTheOutputIsKilledAtTheDrainTimeout(t *testing.T) {
	t.Parallel()
	for held, redirection := range map[string]string{"stderr": ">&-", "stdout": "2>&-", "both": ""} {
		t.Run(held, func(t *testing.T) {
			t.Parallel()
			var log transport.LockedBuffer
			steps := newStepLog()
			p := spawnShell(t, "setsid sleep 100 "+redirection+" & echo $!; read line; echo last; exit 7",
				withTraceVerification(t), withLogOutput(&log), transport.WithObserver(steps))
			descendant := openNextProcess(t, p)
			writeLine(t, p, "exit")
			if output := readRemainder(t, p); output != "last\n" {
				t.Errorf("the output is %q", output)
			}
			if !assertExit(t, p, 7, child.OutcomeCrashed).Drained || !descendant.exitsWithin(0) {
				t.Error("the exit was published before the descendant exited")
			}
			steps.assertOrder(t, "exit flush-timeout kill-group reap publish")
			assertWarningCount(t, &log, 1)
		})
	}
}

func TestAbortSkipsTheDrainTimeout(t *testing.T) {
	t.Parallel()
	steps := newStepLog()
	p := spawnShell(t, "sleep 100 & exit 7", withTraceVerification(t), transport.WithObserver(steps), transport.WithDrainTimeout(time.Hour))
	steps.waitForStep(t, "exit")
	if exit := extractExit(t, callWithTimeout(t, p.Abort)); exit.Code != 7 {
		t.Errorf("the exit is %+v", exit)
	}
}

func TestTermGraceLastsUntilEveryDescendantExits(t *testing.T) {
	t.Parallel()
	// The server counts SIGTERMs, and exits at SIGUSR1.
	const server = `bash -c 'trap "count=\$((count+1)); echo terminating" TERM; trap "echo saved after \$count; exit" USR1
		echo $$; while ((SECONDS < 100)); do read -t 0.01 <&3; done' 3<> <(:)`
	for name, wrapper := range map[string]string{
		"stderr inherited":  server + "; exit",
		"stderr redirected": server + " 2>/dev/null; exit",
		"daemon":            "setsid --fork " + server + " 2>/dev/null; exec sleep 100",
	} {
		t.Run(name, func(t *testing.T) {
			steps := newStepLog()
			p := spawnCommand(t.Context(), t, newBashCommand(wrapper), withTraceVerification(t), transport.WithObserver(steps),
				transport.WithKillGrace(time.Millisecond), transport.WithTermGrace(time.Hour))
			server := openNextProcess(t, p)
			closed := runAsync(p.Close)
			assertNextLine(t, p, "terminating")
			steps.waitForStep(t, "exit")
			if server.exitsWithin(50 * time.Millisecond) {
				t.Fatal("the server was killed during the grace")
			}
			requireNoError(t, server.signal(syscall.SIGUSR1))
			assertNextLine(t, p, "saved after 1")
			requireNoError(t, receiveValue(t, closed))
		})
	}
}

func TestListDescendantsNamesRunningProcesses(t *testing.T) {
	p, err := transport.Spawn(t.Context(), exec.Command("sh", "-c", "sleep 60 & echo $!; read _"))
	if err != nil {
		t.Fatal(err)
	}
	var pid int
	_, err = fmt.Fscanln(p, &pid)
	if listed := p.ListDescendants(); err != nil || len(listed) != 1 || listed[0].PID != pid {
		t.Errorf("got %v, %v, expected the pid %d", listed, err, pid)
	}
	if err := p.Abort(); err != nil || p.ListDescendants() != nil {
		t.Errorf("after Abort: got %v, %v", p.ListDescendants(), err)
	}
}
