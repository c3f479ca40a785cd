//go:build unix

package segment

import (
	"context"
	"io"
	"os/exec"
	"time"

	"github.com/ordain-go/ordain/machine/tracker"
)

// A scriptTracker carries out the actions of machine/tracker for one script, and feeds
// it the script's output, marks and exit. The machine decides their order.
type scriptTracker struct {
	eventLoop
	machine *tracker.Machine
	host    trackerHost
	command *instrumentedCommand
	relay   relay
	decoder textDecoder
	hello   Message

	// stdout and stderr are what to start Bash with.
	stdout, stderr io.Writer

	scriptStart, segmentStart time.Time
}

// A trackerHost is what differs between [Run] and the hook's helper.
type trackerHost interface {
	// offerScript reports whether the router accepts the script. It is called only under the hook.
	offerScript(hello Message) bool
	startShell(t *scriptTracker) (startTime time.Time, err error)
	// listExitFDs returns descriptors of which one is ready once the shell has exited.
	listExitFDs() []int
	// readStatus is called once, after that.
	readStatus() (status int, proxyKilled bool)
	sendMessage(m Message)
	handleWriteError(stream Stream, err error)
	closeFiles()
	// disconnectRouter is called only under the hook.
	disconnectRouter()
}

// newScriptTracker takes ownership of command, even if it fails. It does not modify cmd.
func newScriptTracker(cmd *exec.Cmd, command *instrumentedCommand, host trackerHost, options ...tracker.Option) (_ *scriptTracker, err error) {
	t := &scriptTracker{host: host, command: command, decoder: textDecoder{}}
	t.hello = Message{Type: Hello, Version: Protocol, Script: command.script, Terminal: isTerminal(cmd.Stdout) || isTerminal(cmd.Stderr)}
	for _, s := range command.segments {
		t.hello.Segments = append(t.hello.Segments, s.Source)
	}
	if command.untrackedReason != nil {
		t.hello.Reason = command.untrackedReason.Error()
	}
	t.relay.listener = t
	t.machine = tracker.New(t, append(options,
		tracker.WithSegments(len(command.segments)), tracker.WithMaxOutput(MaxOutput), tracker.WithTerminal(t.hello.Terminal))...)
	t.stdout, t.stderr, err = t.relay.redirectOutput(cmd.Stdout, cmd.Stderr, len(command.segments) > 0 && !t.hello.Terminal)
	if err == nil {
		err = t.machine.Start(context.Background())
	}
	if err != nil {
		t.releaseResources()
		return nil, err
	}
	return t, nil
}

// runUntilStarted returns once Bash is running, or the tracker has closed.
func (t *scriptTracker) runUntilStarted() error {
	return t.runUntil(func() bool { return t.machine.In(tracker.StateRunning) || t.isClosed() }, t.waitForEvent)
}

func (t *scriptTracker) runUntilClosed() error {
	defer t.releaseResources() // in case a message handler panics
	return t.runUntil(t.isClosed, t.waitForEvent)
}

func (t *scriptTracker) isClosed() bool {
	return t.machine.In(tracker.StateClosed) && len(t.effects) == 0
}

// waitForEvent relays output until there is some to report, a mark, or the shell's exit.
func (t *scriptTracker) waitForEvent() {
	ctx := context.Background()
	if index, status, ok := t.command.marks.takeMark(); ok {
		t.checkStep(t.machine.FireMark(ctx, index, status))
		return
	}
	// A mark has priority, since the shell sent it before it exited.
	switch ready := t.relay.pollOnce(append([]int{t.command.marks.getPollFD()}, t.host.listExitFDs()...)...); {
	case ready == 0:
		t.command.marks.fillBuffer()
	case ready > 0:
		if status, proxyKilled := t.host.readStatus(); proxyKilled {
			t.checkStep(t.machine.FireProxyKilled(ctx, status))
		} else {
			t.checkStep(t.machine.FireExit(ctx, status))
		}
	}
}

// releaseResources may be called more than once.
func (t *scriptTracker) releaseResources() {
	t.relay.close()
	t.command.marks.closePipes()
	t.host.closeFiles()
}

// These implement relayListener.

func (t *scriptTracker) isCapturing() bool { return t.machine.Capturing() }

func (t *scriptTracker) onOutput(stream Stream, data []byte) {
	t.fireOutput(stream, t.decoder.decodeChunk(stream, data))
}

func (t *scriptTracker) onWriteError(stream Stream, err error) { t.host.handleWriteError(stream, err) }

func (t *scriptTracker) fireOutput(stream Stream, text string) {
	if text != "" {
		t.checkStep(t.machine.FireOutput(context.Background(), string(stream), text, len(text)))
	}
}

// These implement tracker.Hooks.

func (t *scriptTracker) Offer(ctx context.Context) {
	t.queueEffect(func() {
		t.hello.Timing.Started = time.Now()
		if t.host.offerScript(t.hello) {
			t.checkStep(t.machine.FireAccepted(ctx))
		} else {
			t.checkStep(t.machine.FireDeclined(ctx))
		}
	})
}

func (t *scriptTracker) Launch(ctx context.Context) {
	t.queueEffect(func() {
		var err error
		if t.scriptStart, err = t.host.startShell(t); err == nil {
			t.checkStep(t.machine.FireStarted(ctx))
		} else {
			t.checkStep(t.machine.FireStartFailed(ctx))
		}
	})
}

func (t *scriptTracker) Drain(ctx context.Context, final bool) {
	t.queueEffect(func() {
		t.relay.drainPipes()
		if final {
			for _, p := range t.relay.pipes {
				t.fireOutput(p.stream, t.decoder.flushStream(p.stream))
			}
		}
		t.checkStep(t.machine.FireDrained(ctx))
	})
}

func (t *scriptTracker) Acknowledge(context.Context) { t.queueEffect(t.command.marks.acknowledgeMark) }
func (t *scriptTracker) Detach(context.Context)      { t.queueEffect(t.relay.detachPipes) }
func (t *scriptTracker) Release(context.Context)     { t.queueEffect(t.releaseResources) }
func (t *scriptTracker) Disconnect(context.Context)  { t.queueEffect(t.host.disconnectRouter) }

func (t *scriptTracker) ReportHello(context.Context) {
	t.hello.Timing.Started = t.scriptStart
	t.queueMessage(t.hello)
}

func (t *scriptTracker) ReportBegin(_ context.Context, index int) {
	if t.segmentStart = time.Now(); index == 0 {
		t.segmentStart = t.scriptStart
	}
	t.queueMessage(Message{Type: Begin, Index: index, Timing: Timing{Started: t.segmentStart}})
}

func (t *scriptTracker) ReportOutput(_ context.Context, index int, stream, text string, limit int) {
	if text = truncateText(text, limit); text != "" {
		t.queueMessage(Message{Type: Output, Index: index, Stream: Stream(stream), Data: text})
	}
}

func (t *scriptTracker) ReportLossy(context.Context) { t.queueMessage(Message{Type: Lossy}) }

func (t *scriptTracker) ReportEnd(_ context.Context, index, status int) {
	t.queueMessage(Message{Type: End, Index: index, Code: &status, Timing: measureTimingSince(t.segmentStart)})
}

func (t *scriptTracker) ReportDone(_ context.Context, status int) {
	t.queueMessage(Message{Type: Done, Code: &status, Timing: measureTimingSince(t.scriptStart)})
}

func (t *scriptTracker) queueMessage(m Message) { t.queueEffect(func() { t.host.sendMessage(m) }) }
