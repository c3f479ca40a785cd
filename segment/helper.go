//go:build unix

package segment

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ordain-go/ordain/machine/tracker"
)

// Helper is the program that [Hook] starts, as `ordain hook` is. A host that
// does not want to depend on that command can call it from its own main.
//
// The hook starts it twice. One process tracks the script, and may be killed at any time.
// The other, the shell proxy, replaces the shell as the host's child and waits for the script.
func Helper(args []string) error {
	// The hook and the helper may come from different releases, so these forms must not change.
	switch {
	case len(args) > 3 && args[0] == "untracked":
		return runHelper(args[1], os.Stdout, args[3:], errors.New(args[2]), false)
	case len(args) > 3 && (args[0] == reportMode || args[0] == reportSingleCommandsMode):
		if stdoutFD, err := strconv.Atoi(args[2]); err == nil {
			unix.CloseOnExec(stdoutFD)
			return runHelper(args[1], os.NewFile(uintptr(stdoutFD), "stdout"), args[3:], nil, args[0] == reportSingleCommandsMode)
		}
	case len(args) > 7 && args[0] == "stand-in": // the shell proxy
		helperFD, fdErr := strconv.Atoi(args[1])
		helperPID, pidErr := strconv.Atoi(args[2])
		if fdErr == nil && pidErr == nil {
			return runShellProxy(helperFD, helperPID, args[3], &exec.Cmd{Path: args[6], Args: args[7:], Env: restoreEnvironment(args[4], args[5])})
		}
	}
	return errors.New("only the hook that BASH_ENV loads can start the helper")
}

// restoreEnvironment undoes the hook's changes to the environment, given $_ and $- from before it ran.
func restoreEnvironment(lastArgument, flags string) []string {
	env := append(os.Environ(), "_="+lastArgument)
	if options, isExported := os.LookupEnv("SHELLOPTS"); isExported && strings.Contains(flags, "x") {
		env = append(env, "SHELLOPTS="+options+":xtrace")
	}
	return env
}

// A launchRequest tells the shell proxy how to start Bash. Any streamErrors follow it.
type launchRequest struct {
	Args [][]byte // a JSON string cannot hold invalid UTF-8
	// PipePaths and StatusPath are paths in /proc, through which the helper's pipes can be opened.
	// The proxy writes one byte to StatusPath when it is ready to start Bash, and then Bash's status.
	PipePaths  map[Stream]string
	StatusPath string
}

// A streamError tells the shell proxy that a stream's destination has failed. Message is empty for a broken pipe.
type streamError struct {
	Stream  Stream
	Message string
}

// runHelper tracks a script, and writes to the shell proxy through os.Stdout. Its stderr is
// the script's, so if it cannot set up it returns nil, and the proxy runs the script untracked.
func runHelper(endpoint string, stdout *os.File, args []string, untrackedReason error, tracksSingleCommands bool) error {
	_, _ = unix.Setsid() // to avoid signals for the script's process group
	signal.Ignore(unix.SIGPIPE)
	for _, fd := range listInheritedDescriptors() {
		_ = unix.Close(fd) // the host may be waiting for it to close
	}
	cmd := &exec.Cmd{Args: args, Stdout: stdout, Stderr: os.Stderr}
	command := instrumentCommand(cmd, untrackedReason)
	if tracksSingleCommands {
		command.trackSingleCommand()
	}
	t, err := newScriptTracker(cmd, command, &helperHost{endpoint: endpoint, stdout: stdout}, tracker.WithHooked(true))
	if err != nil {
		return nil
	}
	return t.runUntilClosed()
}

// A helperHost has the shell proxy run Bash, and sends the messages to the router.
type helperHost struct {
	endpoint                   string
	stdout                     *os.File // the script's
	router                     *routerClient
	statusReader, statusWriter *os.File
}

func (h *helperHost) offerScript(hello Message) bool {
	hello.Thread = os.Getenv("ORDAIN_THREAD")
	var err error
	h.router, err = dialRouter(h.endpoint, hello)
	return err == nil
}

func (h *helperHost) startShell(t *scriptTracker) (time.Time, error) {
	pid, err := os.Readlink("/proc/self") // as /proc's PID namespace numbers it
	if err != nil {
		return time.Time{}, err
	}
	if h.statusReader, h.statusWriter, err = os.Pipe(); err != nil {
		return time.Time{}, err
	}
	formatPath := func(pipe *os.File) string { return fmt.Sprintf("/proc/%s/fd/%d", pid, pipe.Fd()) }
	request := launchRequest{PipePaths: map[Stream]string{}, StatusPath: formatPath(h.statusReader)}
	for _, arg := range t.command.args {
		request.Args = append(request.Args, []byte(arg))
	}
	for _, p := range t.relay.pipes {
		request.PipePaths[p.stream] = formatPath(p.reader)
	}
	if err := writeJSONLine(os.Stdout, request); err != nil {
		return time.Time{}, err
	}
	// The relay may close a pipe, so it must not run until the proxy has opened them all.
	fds := h.listExitFDs()
	polled := []unix.PollFd{newReadPollFD(fds[0]), newReadPollFD(fds[1])}
	if pollDescriptors(polled, -1); polled[0].Revents == 0 {
		return time.Time{}, errors.New("the shell proxy exited before it started Bash")
	}
	_, err = h.statusReader.Read(make([]byte, 1))
	return time.Now(), err
}

// listExitFDs includes os.Stdout, a write end, which is ready only when the proxy has exited.
func (h *helperHost) listExitFDs() []int { return []int{int(h.statusReader.Fd()), unix.Stdout} }

// readStatus attributes a missing status to SIGKILL, since the proxy catches the usual signals.
func (h *helperHost) readStatus() (status int, proxyKilled bool) {
	h.statusWriter.Close()
	var buffer [1]byte
	if _, err := h.statusReader.Read(buffer[:]); err != nil {
		return 128 + int(unix.SIGKILL), true
	}
	return int(buffer[0]), false
}

func (h *helperHost) sendMessage(m Message) { h.router.queueMessage(m) }

func (h *helperHost) handleWriteError(stream Stream, err error) {
	notification := streamError{Stream: stream}
	if err != nil {
		notification.Message = err.Error()
	}
	_ = writeJSONLine(os.Stdout, notification) // the proxy may have been killed
}

// closeFiles closes the host's pipes, and lets the proxy exit.
func (h *helperHost) closeFiles() {
	h.stdout.Close()
	os.Stderr.Close()
	os.Stdout.Close()
}

func (h *helperHost) disconnectRouter() { h.router.closeConnection() }
