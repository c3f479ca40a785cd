//go:build unix

package segment

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ordain-go/ordain/internal/proxy"
	"github.com/ordain-go/ordain/machine/shellproxy"
)

// requestTimeout is the longest that a stalled helper can delay a script.
const requestTimeout = 4 * replyTimeout

// A shellProxy carries out the actions of machine/shellproxy, in the process that the host
// started as its shell. Only a parent can get Bash's exit status, and can keep the host
// waiting until all output has arrived.
type shellProxy struct {
	eventLoop
	machine *shellproxy.Machine

	helperPID   int
	helperPipe  *os.File
	helperLines *jsontext.Decoder
	request     launchRequest

	original       *exec.Cmd // never started: the command line to exec if the helper fails
	execErr        error
	bash           *exec.Cmd
	process        *shellProcess
	stopForwarding func()
	relay          relay
}

// runShellProxy returns only if Bash cannot be started. traps is the output of `trap -p`.
func runShellProxy(helperFD, helperPID int, traps string, original *exec.Cmd) error {
	for name := range strings.FieldsSeq(traps) {
		if ignored := unix.SignalNum(name); ignored != 0 && ignored != unix.SIGCHLD {
			signal.Ignore(ignored) // Go's runtime has reset the disposition that the host chose
		}
	}
	unix.CloseOnExec(helperFD)
	_ = unix.SetNonblock(helperFD, true) // for the read deadline
	p := &shellProxy{helperPID: helperPID, helperPipe: os.NewFile(uintptr(helperFD), "helper"), original: original}
	p.helperLines, p.relay.listener, p.machine = jsontext.NewDecoder(p.helperPipe), p, shellproxy.New(p)
	p.checkStep(p.machine.Start(context.Background()))
	err := p.runUntil(func() bool { return p.execErr != nil }, p.waitForEvent)
	return cmp.Or(err, p.execErr)
}

// waitForEvent reads from the helper while that relays, and afterwards relays until Bash exits.
func (p *shellProxy) waitForEvent() {
	ctx := context.Background()
	var notification streamError
	switch {
	case !p.machine.In(shellproxy.StateStandby):
		if p.relay.pollOnce(p.process.getExitFD()) == 0 {
			p.checkStep(p.machine.FireExit(ctx, p.process.waitForStatus() == 0))
		}
	case json.UnmarshalDecode(p.helperLines, &notification) != nil:
		p.checkStep(p.machine.FireHelperClosed(ctx))
	case notification.Message == "":
		p.onWriteError(notification.Stream, nil)
	default:
		p.onWriteError(notification.Stream, errors.New(notification.Message))
	}
}

// startBash opens the helper's pipes, so that the relay can take over if the helper is killed.
func (p *shellProxy) startBash() error {
	p.bash = &exec.Cmd{Path: p.original.Path, Env: p.original.Env, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	for _, arg := range p.request.Args {
		p.bash.Args = append(p.bash.Args, string(arg))
	}
	for stream, path := range p.request.PipePaths {
		if err := p.openPipe(stream, path); err != nil {
			return err
		}
	}
	statusPipe, err := os.OpenFile(p.request.StatusPath, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer p.relay.closeWriters()
	p.stopForwarding, err = proxy.Start(p.bash, func() (err error) {
		// Signals are caught by now, so the helper can attribute this process's exit to SIGKILL.
		if _, err := statusPipe.Write([]byte{0}); err != nil {
			return err
		}
		p.process, err = startShellProcess(p.bash, startCommand, func(status int) {
			_, _ = statusPipe.Write([]byte{byte(status)}) // it is also a read end, so this cannot fail
		})
		return err
	})
	return err
}

func (p *shellProxy) openPipe(stream Stream, path string) error {
	reader, err := os.Open(path)
	if err != nil {
		return err
	}
	writer, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	destination := os.Stderr
	if stream != Stderr {
		p.bash.Stdout, destination = writer, os.Stdout
	}
	if stream != Stdout {
		p.bash.Stderr = writer
	}
	return p.relay.addPipe(stream, reader, writer, destination)
}

// killChild kills and reaps a child process. The shell may have reaped it before
// it exec'ed this program, and then pid could belong to an unrelated process.
func killChild(pid int) {
	if pid <= 0 {
		return
	}
	if reaped, err := unix.Wait4(pid, nil, unix.WNOHANG, nil); err == nil && reaped == 0 {
		_ = unix.Kill(pid, unix.SIGKILL)
		_, _ = unix.Wait4(pid, nil, 0, nil)
	}
}

// These implement relayListener.

func (*shellProxy) isCapturing() bool       { return false }
func (*shellProxy) onOutput(Stream, []byte) {}

func (p *shellProxy) onWriteError(stream Stream, err error) {
	p.checkStep(p.machine.FireWriteFailed(context.Background(), string(stream), err != nil, err))
}

// These implement shellproxy.Hooks.

func (p *shellProxy) ReadRequest(ctx context.Context) {
	p.queueEffect(func() {
		_ = p.helperPipe.SetReadDeadline(time.Now().Add(requestTimeout))
		err := json.UnmarshalDecode(p.helperLines, &p.request)
		_ = p.helperPipe.SetReadDeadline(time.Time{})
		if err == nil {
			p.checkStep(p.machine.FireRequest(ctx))
		} else {
			p.checkStep(p.machine.FireRequestFailed(ctx))
		}
	})
}

func (p *shellProxy) StartBash(ctx context.Context) {
	p.queueEffect(func() {
		if p.startBash() == nil {
			p.checkStep(p.machine.FireStarted(ctx))
		} else {
			p.checkStep(p.machine.FireStartFailed(ctx))
		}
	})
}

func (p *shellProxy) KillHelper(context.Context) { p.queueEffect(func() { killChild(p.helperPID) }) }

func (p *shellProxy) ExecOriginal(context.Context) {
	p.queueEffect(func() { p.execErr = syscall.Exec(p.original.Path, p.original.Args, p.original.Environ()) })
}

func (p *shellProxy) CloseStream(_ context.Context, stream string) {
	p.queueEffect(func() {
		for _, pipe := range p.relay.pipes {
			if pipe.stream == Stream(stream) {
				pipe.closePipe()
			}
		}
	})
}

func (p *shellProxy) PrintError(_ context.Context, cause error) {
	p.queueEffect(func() { fmt.Fprintln(os.Stderr, "ordain:", cause) })
}

func (p *shellProxy) Drain(ctx context.Context) {
	p.queueEffect(func() {
		p.relay.drainPipes()
		p.checkStep(p.machine.FireDrained(ctx))
	})
}

func (p *shellProxy) Detach(ctx context.Context) {
	p.queueEffect(func() {
		p.relay.detachPipes()
		p.checkStep(p.machine.FireDetached(ctx))
	})
}

func (p *shellProxy) ExitAsBash(context.Context) {
	p.queueEffect(func() {
		p.stopForwarding()
		proxy.Exit(p.bash.ProcessState)
	})
}

func (p *shellProxy) ExitWithFailure(context.Context) {
	p.queueEffect(func() {
		p.stopForwarding()
		os.Exit(1)
	})
}
