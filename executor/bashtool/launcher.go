//go:build unix

package bashtool

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/ordain-go/ordain/internal/descendants"
	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/transport"
)

const (
	killedStatus = 128 + int(syscall.SIGKILL)
	// flushTimeout is how long a process that holds the output, such as a tee, may outlive the script and still be part of it.
	flushTimeout = time.Second
	// exitTimeout is the same for a process that has closed the output.
	exitTimeout = 100 * time.Millisecond
)

// An execution is one script's process tree, under transport. Its leader is a wrapper
// that outlives the script, so that the script's descendants can too.
type execution struct {
	// lifetime ends the tree with SIGTERM and then SIGKILL.
	lifetime     context.Context
	spawnOptions []transport.Option
	script       string
	cmd          *exec.Cmd
	output       *collector
	process      *transport.Process // set by launchBash
	killGroup    func()             // kills the script's process group; set by launchBash
}

func (o Options) newExecution(lifetime context.Context, script string, spawnOptions ...transport.Option) *execution {
	e := &execution{lifetime: lifetime, spawnOptions: spawnOptions, script: script, output: newCollector(o.getMaxOutput())}
	e.cmd = exec.Command("bash", "-c", "--", script)
	e.cmd.Dir, e.cmd.Env, e.cmd.Stdout, e.cmd.Stderr = o.Dir, o.buildEnvironment(), e.output, e.output
	return e
}

// launchBash is a [segment.Launcher]. If it succeeds, the caller must call releaseTree.
func (e *execution) launchBash(bash *exec.Cmd) (waitForStatus func() (int, error), err error) {
	if bash.Err != nil {
		return nil, bash.Err
	}
	groupPipe, err := descendants.NewParentDeathPipe()
	if err != nil {
		return nil, err
	}
	e.killGroup = sync.OnceFunc(groupPipe.Close)
	e.process, err = transport.Spawn(e.lifetime, wrapCommand(bash), append(e.spawnOptions,
		transport.WithKillGrace(0),
		transport.WithOutputPipe(bash.Stdout.(*os.File)),
		transport.WithLogger(slog.New(slog.DiscardHandler)))...) // to kill a descendant is routine here
	if err != nil {
		e.killGroup()
		return nil, err
	}
	e.continueWrapper()
	if scriptLeadsGroup {
		var groupID int
		if _, err := fmt.Fscanln(e.process, &groupID); err == nil { // otherwise waitForStatus reports the wrapper's exit
			groupPipe.Attach(groupID)
			e.continueWrapper()
		}
	}
	return e.waitForStatus, nil
}

// continueWrapper sends the line that the wrapper waits for.
func (e *execution) continueWrapper() {
	_, _ = e.process.Write([]byte{'\n'}) // it fails only if the wrapper has exited
}

// startUntracked starts the script without segments, with its output going to the collector.
func (e *execution) startUntracked() error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer writer.Close()
	e.cmd.Stdout = writer
	e.output.ReceivePipe(reader)
	_, err = e.launchBash(e.cmd)
	return err
}

// waitForStatus returns the script's status, or the wrapper's if that was killed first.
func (e *execution) waitForStatus() (status int, err error) {
	if _, err := fmt.Fscanln(e.process, &status); err == nil {
		return status, nil
	}
	exit := e.process.Exit()
	if exit.Outcome == child.OutcomeUnreaped {
		return exit.Code, e.process.Wait()
	}
	if signal, ok := exit.Signal.(syscall.Signal); ok {
		return 128 + int(signal), nil
	}
	return exit.Code, nil
}

// findSurvivors returns the processes that outlive a script that has ended. The end of ctx shortens its wait.
func (e *execution) findSurvivors(ctx context.Context) []transport.Descendant {
	e.output.waitForEOF(ctx, flushTimeout)
	return e.waitForDescendants(time.After(exitTimeout))
}

// waitForDescendants polls until the tree has only the wrapper. It returns the descendants that are running at the timeout.
func (e *execution) waitForDescendants(timeout <-chan time.Time) []transport.Descendant {
	const maxInterval = time.Second
	for interval := time.Millisecond; len(e.process.ListDescendants()) > 0; interval = min(2*interval, maxInterval) {
		select {
		case <-time.After(interval):
		case <-e.process.Done():
			return nil
		case <-timeout:
			return e.process.ListDescendants()
		}
	}
	return nil
}

func (e *execution) abortTree() {
	_ = e.process.Abort() // waitForStatus reports the exit
	e.killGroup()         // without /proc, transport kills only the wrapper's group
}

// releaseTree kills the remaining processes, and collects the rest of their output.
func (e *execution) releaseTree() {
	e.abortTree()
	e.output.closePipe(flushTimeout)
}
