package descendants

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// watchdogName is the argv[0] with which the host's executable runs as a watchdog.
const watchdogName = "ordain-watchdog"

func init() {
	if len(os.Args) != 2 || os.Args[0] != watchdogName {
		return
	}
	if err := runWatchdog(os.Args[1]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", watchdogName, err)
		os.Exit(2)
	}
	os.Exit(0)
}

// runWatchdog waits for EOF on stdin, which means that the host has died, and kills
// the marked processes. Any input means that all descendants have been marked.
func runWatchdog(markerText string) error {
	if os.Geteuid() != os.Getuid() {
		return fmt.Errorf("effective user ID is %d, expected the real user ID %d", os.Geteuid(), os.Getuid())
	}
	marker, err := parseMarker(markerText)
	if err != nil {
		return err
	}
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	inputSize, err := io.Copy(io.Discard, os.Stdin)
	if err != nil {
		return err
	}
	(&search{scope: ScopeAll, marker: marker, markingPending: inputSize == 0}).killAll()
	return nil
}

// A watchdog is the host's handle on a watchdog process. A nil one does nothing.
type watchdog struct {
	cmd   *exec.Cmd
	stdin io.WriteCloser
}

func startWatchdog(marker marker) (_ *watchdog, err error) {
	// Its own session keeps it alive when the host's process group is killed.
	w := &watchdog{cmd: &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{watchdogName, marker.String()},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	if w.stdin, err = w.cmd.StdinPipe(); err == nil {
		err = w.cmd.Start()
	}
	if err != nil {
		// The cause is not wrapped, since callers would take it for an error about the child's executable.
		return nil, fmt.Errorf("starting the watchdog process: %v", err) //nolint:errorlint // see above
	}
	return w, nil
}

func (w *watchdog) reportMarked() {
	if w != nil {
		_, _ = w.stdin.Write([]byte{'\n'}) // it fails only if the watchdog was killed
	}
}

func (w *watchdog) stop() {
	if w != nil {
		_ = w.cmd.Process.Kill() // it fails only if the watchdog was killed
		Reap(w.cmd)
	}
}
