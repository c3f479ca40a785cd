package transport

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/ordain-go/ordain/machine/relay"
	"github.com/ordain-go/ordain/transport/internal/jsonrpc"
)

// A framing is how a link delimits its streams.
type framing uint8

const (
	framingNone    framing = iota // there are no restarts
	framingUnknown                // as text, until the first input line is complete
	framingText                   // bytes are forwarded at once, and lines matter only at a restart
	framingJSONRPC                // whole lines pass through the session
)

// A link is the part of a relay's streams that outlives each process. It posts
// events under its lock, so that their order is that of its own changes.
type link struct {
	ctx        context.Context
	machine    *relay.Machine
	queue      *byteQueue // for the process's stdin
	inputEnded atomic.Bool

	mu       sync.Mutex
	released sync.Cond // the session holds fewer bytes, or the link is closed
	closed   bool
	framing  framing
	session  *jsonrpc.Session
	history  inputHistory
	fragment bool // the queue begins inside a line

	inputLine, outputLine lineBuffer
	output                []byte // for the client, reused by each call that returns it
	unterminated          bool   // the output so far ends inside a line
	needsTerminator       bool   // that line is an earlier process's
}

func newLink(ctx context.Context, m *relay.Machine, queue *byteQueue, restartable bool) *link {
	l := &link{ctx: ctx, machine: m, queue: queue}
	l.released.L, l.session = &l.mu, jsonrpc.NewSession((*linkSink)(l))
	if restartable {
		l.framing = framingUnknown
	}
	return l
}

func (l *link) closeLink() {
	l.queue.discardAll()
	l.updateSession(func(*jsonrpc.Session) { l.closed = true })
}

func (l *link) updateSession(update func(*jsonrpc.Session)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	update(l.session)
	l.released.Broadcast()
}

// waitForCapacity blocks until more input can be buffered. It returns false once the link is closed.
func (l *link) waitForCapacity() bool {
	l.queue.waitForCapacity()
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.session.CountHeldBytes() >= maxQueueSize && !l.closed {
		l.released.Wait()
	}
	return !l.closed
}

// isSaturated reports whether no more input can be buffered.
func (l *link) isSaturated() bool { return l.inputEnded.Load() || l.queue.isFull() }

func (l *link) addInput(chunk []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.framing == framingUnknown {
		chunk = l.detectFraming(chunk)
	}
	if l.framing == framingJSONRPC {
		return l.inputLine.splitLines(chunk, l.session.HandleClientLine)
	}
	l.queue.appendBytes(chunk)
	return nil
}

// detectFraming forwards chunk up to the end of the first line that is not
// blank, sets the framing from that line, and returns the rest. Input without
// line terminators is thus never delayed.
func (l *link) detectFraming(chunk []byte) (rest []byte) {
	for len(chunk) > 0 && l.framing == framingUnknown {
		length := bytes.IndexByte(chunk, '\n') + 1
		if length == 0 {
			length = len(chunk)
		}
		l.queue.appendBytes(chunk[:length])
		l.inputLine.partial, chunk = append(l.inputLine.partial, chunk[:length]...), chunk[length:]
		if line := l.inputLine.partial; line[len(line)-1] == '\n' || len(line) > DefaultMaxLine {
			l.classifyFirstLine()
		}
	}
	return chunk
}

func (l *link) classifyFirstLine() {
	switch line := l.inputLine.takePartial(); {
	case jsonrpc.IsMessage(line):
		l.session.HandleClientLine(line) // recorded only: SendToServer ignores it under framingUnknown
		l.framing = framingJSONRPC
	case len(bytes.TrimSpace(line)) > 0:
		l.framing = framingText
	}
}

func (l *link) endInput(empty bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.framing == framingUnknown {
		l.classifyFirstLine()
	} else if line := l.inputLine.takePartial(); len(line) > 0 {
		l.session.HandleClientLine(line)
	}
	l.inputEnded.Store(true)
	l.machine.PostInputEOF(l.ctx, empty, l.getRemainder())
}

// recordWritten removes from the queue the bytes that went to the process.
func (l *link) recordWritten(chunk []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.framing != framingNone {
		l.history.appendInput(chunk)
	}
	l.queue.discardBytes(len(chunk))
}

func (l *link) getRemainder() relay.Remainder {
	switch {
	case l.fragment:
		return relay.RemainderFragment
	case l.queue.getSize()+l.session.CountHeldBytes() > 0:
		return relay.RemainderLines
	}
	return relay.RemainderNothing
}

func (l *link) postStarted() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.needsTerminator = l.unterminated
	l.machine.PostStarted(l.ctx, l.session.NeedsReplay(), l.session.ExpectsRoots())
}

func (l *link) postOutputDelivered() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.machine.PostOutputDelivered(l.ctx, l.getRemainder())
}

// convertOutput returns what the client gets for a chunk of the process's stdout.
func (l *link) convertOutput(chunk []byte) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.framing == framingNone || len(chunk) == 0 {
		return chunk, nil
	}
	l.output = l.output[:0]
	if l.framing != framingJSONRPC {
		l.appendOutput(chunk)
		return l.output, nil
	}
	err := l.outputLine.splitLines(chunk, l.session.HandleServerLine)
	return l.output, err
}

func (l *link) appendOutput(data []byte) {
	if l.needsTerminator {
		l.output, l.needsTerminator = append(l.output, '\n'), false
	}
	l.output, l.unterminated = append(l.output, data...), data[len(data)-1] != '\n'
}

// flushOutput returns the last line of a process that exited with 0, if it had no terminator.
func (l *link) flushOutput() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	line := l.outputLine.takePartial()
	l.unterminated = l.unterminated || len(line) > 0
	return line
}

// suspendInput prepares both streams for the next process, given how many bytes the
// last one left in its stdin pipe. It returns output for the client, and the
// size of an incomplete message that it discarded.
func (l *link) suspendInput(unreadCount int, reason string) (output []byte, discarded int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.framing == framingNone {
		return nil, 0
	}
	unread, complete := l.history.rewindInput(unreadCount)
	if l.inputEnded.Load() && unreadCount+l.queue.getSize() == 0 {
		unread, complete = nil, true // a last line without a terminator was read whole
	}
	unread, l.fragment = append(unread, l.queue.takeAll()...), !complete
	if l.framing != framingJSONRPC {
		l.queue.appendBytes(unread)
		return nil, 0
	}
	l.output, l.needsTerminator = l.output[:0], l.unterminated
	if line := l.outputLine.takePartial(); jsonrpc.IsMessage(line) {
		l.session.HandleServerLine(append(line, '\n'))
	} else {
		discarded = len(line)
	}
	l.session.Suspend(unread, reason)
	return l.output, discarded
}

// rejectHeld returns error responses for the requests that no process will get.
func (l *link) rejectHeld(reason string) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.output, l.needsTerminator = l.output[:0], l.unterminated
	l.session.RejectHeld(reason)
	return l.output
}

// linkSink receives the effects of a link's session, under the link's lock.
type linkSink link

func (s *linkSink) SendToServer(line []byte) {
	if s.framing == framingJSONRPC {
		s.queue.appendBytes(line)
	}
}

func (s *linkSink) SendToClient(line []byte) { (*link)(s).appendOutput(line) }

func (s *linkSink) Notify(event jsonrpc.Event) {
	switch event {
	case jsonrpc.Replayed:
		s.machine.PostReplayed(s.ctx)
	case jsonrpc.ReplayRejected:
		s.machine.PostReplayRejected(s.ctx)
	case jsonrpc.RootsRequested:
		s.machine.PostRootsRequested(s.ctx)
	case jsonrpc.RootsAnswered:
		s.machine.PostRootsAnswered(s.ctx)
	case jsonrpc.PingAnswered:
		s.machine.PostPingAnswered(s.ctx)
	}
}

// A lineBuffer holds an incomplete line between chunks.
type lineBuffer struct{ partial []byte }

// splitLines calls handle with each line that chunk completes, terminator included.
func (b *lineBuffer) splitLines(chunk []byte, handle func(line []byte)) error {
	for piece := range bytes.Lines(chunk) {
		switch {
		case len(b.partial)+len(piece) > DefaultMaxLine+len("\r\n"):
			b.partial = nil
			return fmt.Errorf("%w: a JSON-RPC message exceeds %d MiB", ErrLineTooLong, DefaultMaxLine>>20)
		case piece[len(piece)-1] != '\n':
			b.partial = append(b.partial, piece...)
		case len(b.partial) == 0:
			handle(piece)
		default:
			handle(append(b.takePartial(), piece...))
		}
	}
	return nil
}

func (b *lineBuffer) takePartial() []byte {
	line := b.partial
	b.partial = nil
	return line
}
