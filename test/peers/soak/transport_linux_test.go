package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/transport"
)

func TestTransport(t *testing.T) {
	newSoak(t, "child", "supervisor").runAndReport(t, runSpawnTrial, runLinesTrial, runSupervisorTrial, runRelayTrial)
}

// The bounds of docs/transport.md.
const (
	gracePeriod  = 100 * time.Millisecond
	abortTimeout = 5*time.Second + time.Second
	closeTimeout = 2*gracePeriod + abortTimeout
)

var faultSignals = []syscall.Signal{0, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP}

func (t *trial) buildSpawnOptions(extra ...transport.Option) []transport.Option {
	return append(extra, transport.WithKillGrace(gracePeriod), transport.WithTermGrace(gracePeriod), transport.WithLogger(discardLogger), transport.WithObserver(t.traces["child"]))
}

// A producer prints blocks of numbers, each followed by a marker on stderr. The
// markers give a lower bound on its output, even if it is killed.
type producer struct {
	script, stdout string
	// offsetByMarker has the length of stdout after each block.
	offsetByMarker map[string]int
	stderr         string
}

func (r randomSource) drawProducer(endings ...string) producer {
	source := producer{script: pickItem(r, "", "trap '' TERM; ", "sleep 100 & ", "(trap '' TERM; sleep 100) & "), offsetByMarker: map[string]int{}}
	if r.drawOneIn(4) {
		command, output := buildSeqCommand(0, r.drawUpTo(50_000))
		source.script, source.stderr = source.script+command+" >&2; ", output
	}
	for lines := 0; len(source.offsetByMarker) == 0 || len(source.offsetByMarker) < 8 && !r.drawOneIn(4); {
		n := r.drawUpTo(100_000)
		command, _ := buildSeqCommand(lines, n)
		lines += n
		marker := fmt.Sprint("block ", len(source.offsetByMarker))
		source.script += command + " && echo " + marker + " >&2 || exit; "
		source.stdout, source.stderr, source.offsetByMarker[marker] = getAllNumbers()[:lines*lineSize], source.stderr+marker+"\n", lines*lineSize
	}
	source.script += pickItem(r, endings...)
	return source
}

// countWrittenBytes returns a lower bound on the bytes written to stdout.
func (source producer) countWrittenBytes(exit transport.Exit) (n int) {
	if exit.Outcome == child.OutcomeClean {
		return len(source.stdout)
	}
	for _, line := range exit.Stderr {
		n = max(n, source.offsetByMarker[line])
	}
	return n
}

func newBashCommand(script string) *exec.Cmd { return exec.Command("bash", "-c", script) }

func (t *trial) assertConsistentExit(p *transport.Process, err error) transport.Exit {
	exit := p.Exit()
	t.incrementCount(exit.Outcome.String())
	if _, crashed := errors.AsType[*transport.ExitError](err); exit.Outcome == child.OutcomeUnreaped || crashed != (exit.Outcome == child.OutcomeCrashed) {
		t.reportError("the error is %v, for the outcome %v", err, exit.Outcome)
	}
	return exit
}

// runSpawnTrial terminates a producer in several ways concurrently, and reads it during or after that.
func runSpawnTrial(t *trial) {
	source, fault := t.drawProducer("exit 0", "exit 3", "exec cat", "exec sleep 100"), t.drawSignalFault(faultSignals...)
	fault.stopDuration = pickItem(t.randomSource, fault.stopDuration, indefiniteStop)
	t.description = fmt.Sprintf("spawn %q, %+v", source.script, fault)
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	cmd, stdout, stderr := newBashCommand(source.script), t.newStallingWriter(), t.newStallingWriter()
	p, err := transport.Spawn(ctx, cmd, t.buildSpawnOptions(transport.WithStderr(stderr))...)
	t.requireNoError(err)
	t.goroutines.Go(func() { t.injectSignal(fault, cmd.Process) })
	read := sync.OnceValue(func() error { _, err := io.Copy(stdout, p); return err })
	if !t.drawOneIn(3) {
		t.runAfterDelay(t.drawDelay(), func() { _ = read() })
	}
	for range t.IntN(3) {
		t.runAfterDelay(t.drawDelay(), pickItem(t.randomSource, cancel, func() { _ = p.CloseWrite() }, func() { _ = p.Wait() },
			func() { t.runWithTimeout(abortTimeout, "Abort", func() { _ = p.Abort() }) }))
	}
	t.sleepUnlessDone(t.drawDelay())
	t.mustRunWithTimeout(closeTimeout, "Close", func() { err = p.Close() })
	exit := t.assertConsistentExit(p, err)
	t.requireNoError(read())
	t.assertPrefix("stdout", stdout.String(), source.stdout, source.countWrittenBytes(exit))
	if exit.Outcome == child.OutcomeClean && exit.Drained {
		t.assertEqual("stderr", stderr.String(), source.stderr)
	}
}

// runLinesTrial runs several concurrent writers to cat, and a reader with short deadlines.
func runLinesTrial(t *trial) {
	fault, sent := t.drawSignalFault(faultSignals...), make([]string, 1+t.IntN(4))
	t.description = fmt.Sprintf("lines, %d writers, %+v", len(sent), fault)
	cmd := exec.Command("cat")
	p, err := transport.Spawn(t.ctx, cmd, t.buildSpawnOptions()...)
	t.requireNoError(err)
	t.goroutines.Go(func() { t.injectSignal(fault, cmd.Process) })
	lines := p.Lines()
	var writers sync.WaitGroup
	for w := range sent {
		random := t.forkSource()
		writers.Go(func() {
			var all strings.Builder
			for i := range random.drawUpTo(60) {
				line := fmt.Sprint(w, " ", i, " ", strings.Repeat("x", random.drawUpTo(pickItem(random, 100, 200_000))))
				all.WriteString(line + "\n")
				if err := lines.WriteLine([]byte(line)); err != nil && !fault.isFatal() {
					t.reportError("WriteLine: %v", err)
				}
			}
			sent[w] = all.String()
		})
	}
	t.goroutines.Go(func() {
		writers.Wait()
		_ = p.CloseWrite()
	})
	actual, reader := make([]strings.Builder, len(sent)), t.drawStall(50)
	for {
		t.requireNoError(lines.SetReadDeadline(time.Now().Add(t.drawDelay() / 20)))
		line, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			break
		} else if !errors.Is(err, os.ErrDeadlineExceeded) {
			t.requireNoError(err)
			actual[line[0]-'0'].WriteString(string(line) + "\n")
			reader.consumeCount(1)
		}
	}
	t.mustRunWithTimeout(closeTimeout, "Wait after EOF", func() { err = p.Wait() })
	t.assertConsistentExit(p, err)
	writers.Wait()
	for w := range sent {
		if text := actual[w].String(); fault.isFatal() { // the last line may be truncated
			t.assertPrefix("a writer's lines", strings.TrimSuffix(text, "\n"), sent[w], 0)
		} else {
			t.assertEqual("a writer's lines", text, sent[w])
		}
	}
}

// newSupervisor returns a supervisor of script that injects one of faults into each generation.
func (t *trial) newSupervisor(script string, faults []signalFault) *transport.Supervisor {
	var cmd *exec.Cmd
	injectOnSpawn := machine.ObserverFunc(func(_ context.Context, step machine.Step) {
		if step.Event == "spawned" && len(faults) > 0 {
			fault, process := faults[0], cmd.Process
			faults = faults[1:]
			t.goroutines.Go(func() { t.injectSignal(fault, process) })
		}
	})
	return &transport.Supervisor{
		Command:      func(context.Context) *exec.Cmd { cmd = newBashCommand(script); return cmd },
		MaxRestarts:  len(faults),
		Backoff:      transport.Backoff(time.Millisecond, 10*time.Millisecond),
		OnRestart:    func(int, error) { t.incrementCount("restarts") },
		SpawnOptions: t.buildSpawnOptions(transport.WithObserver(injectOnSpawn)),
		Observer:     t.traces["supervisor"],
	}
}

func (r randomSource) drawSignalFaults() (all []signalFault) {
	for range r.IntN(4) {
		all = append(all, r.drawSignalFault(syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP))
	}
	return all
}

// runSupervisorTrial allows a restart for each fault, so it must complete unless it is cancelled.
func runSupervisorTrial(t *trial) {
	source, faults := t.drawProducer("exit 0", "sleep 0.05"), t.drawSignalFaults()
	t.description = fmt.Sprintf("supervisor %q, %+v", source.script, faults)
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	served := make(chan struct{})
	if t.drawOneIn(3) {
		t.runAfterDelay(t.drawDelay(), func() {
			cancel()
			t.runWithTimeout(closeTimeout, "Serve after a cancel", func() { <-served })
		})
	}
	var last *transport.Process
	err := t.newSupervisor(source.script, faults).Serve(ctx, func(_ context.Context, p *transport.Process, attempt int) error {
		if last != nil && last.State() != child.StatePublished {
			t.reportError("generation %d began before the last had ended", attempt)
		}
		last = p
		stdout := t.newStallingWriter()
		_, err := io.Copy(stdout, p)
		t.requireNoError(err)
		t.assertPrefix("stdout", stdout.String(), source.stdout, source.countWrittenBytes(t.assertConsistentExit(p, p.Wait())))
		return p.Wait()
	})
	close(served)
	if err != nil && !errors.Is(err, ctx.Err()) {
		t.reportError("Serve: %v", err)
	}
}

// runRelayTrial relays a large input through cat. A crash may lose only the input already sent to that generation.
func runRelayTrial(t *trial) {
	_, input := buildSeqCommand(0, t.drawUpTo(maxLines/2))
	faults, ending := t.drawSignalFaults(), pickItem(t.randomSource, "input", "input", "cancel", "abort")
	t.description = fmt.Sprintf("relay of %d bytes, ended by %s, %+v", len(input), ending, faults)
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	abort, ran, stdout := make(chan struct{}), make(chan struct{}), t.newStallingWriter()
	relay := transport.Relay{Supervisor: *t.newSupervisor("exec cat", faults), Stdin: strings.NewReader(input), Stdout: stdout, Abort: abort}
	restarts := 0
	relay.Supervisor.OnRestart = func(int, error) { restarts++ }
	if end := map[string]func(){"cancel": cancel, "abort": func() { close(abort) }}[ending]; end != nil {
		t.runAfterDelay(t.drawDelay(), func() {
			end()
			t.runWithTimeout(closeTimeout, "Run after "+ending, func() { <-ran })
		})
	}
	exit, err := relay.Run(ctx)
	close(ran)
	if err != nil && !errors.Is(err, ctx.Err()) {
		t.reportError("Run: %v", err)
	}
	actual := stdout.String()
	switch isComplete := ending == "input" && exit.Outcome == child.OutcomeClean; {
	case restarts == 0 && isComplete:
		t.assertEqual("stdout", actual, input)
	case restarts == 0:
		t.assertPrefix("stdout", actual, input, 0)
	default:
		t.incrementCount("relays that restarted")
		const maxInFlightBytes = 256 << 10 // more than the pipe to cat and its buffer hold
		if lost := len(input) - len(actual); isComplete && lost > restarts*maxInFlightBytes || !isSubsequence(actual, input) {
			t.reportError("after %d restarts stdout lacks %d bytes, or is out of order", restarts, lost)
		}
	}
}

func isSubsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		if whole[i] == part[0] {
			part = part[1:]
		}
	}
	return part == ""
}
