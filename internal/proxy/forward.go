//go:build unix

package proxy

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

var forwardedSignals = []syscall.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
}

// Start calls start, which must start cmd, and forwards this program's signals to cmd
// until stop is called. It does not forward a signal that was sent to their common
// process group, since cmd has received that too. On Linux, killing this program kills cmd.
//
// The signals stay caught after stop, so that the program can clean up and call [Exit].
func Start(cmd *exec.Cmd, start func() error) (stop func(), err error) {
	signals := make(chan os.Signal, 16)
	// An ignored signal stays ignored, for cmd to inherit.
	caught := slices.DeleteFunc(slices.Clone(forwardedSignals), func(s syscall.Signal) bool { return signal.Ignored(s) })
	for _, s := range caught {
		signal.Notify(signals, s)
	}
	// SIGPIPE results from this program's own writes, which then fail with EPIPE.
	brokenPipes := make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGPIPE) {
		signal.Notify(brokenPipes, syscall.SIGPIPE)
	}

	monitor := startGroupMonitor(caught)
	setParentDeathSignal(cmd)
	if err := start(); err != nil {
		monitor.stop()
		signal.Stop(signals)
		signal.Stop(brokenPipes)
		return nil, err
	}
	// A signal that is caught by now may have reached the group before cmd was a member.
	// Stop returns once the runtime has delivered those that it holds.
	barrier := make(chan os.Signal, 1)
	for _, s := range caught[:min(1, len(caught))] {
		signal.Notify(barrier, s)
	}
	signal.Stop(barrier)
	earlyCount := len(signals)

	var forwarding sync.WaitGroup
	stopped := make(chan struct{})
	forwarding.Go(func() {
		defer monitor.stop()
		for count := 0; ; count++ {
			select {
			case <-stopped:
				return
			case s := <-signals:
				if !monitor.consumeSignal(s) || count < earlyCount || !isInSameGroup(cmd.Process.Pid) {
					_ = cmd.Process.Signal(s) // it may have exited
				}
			}
		}
	})
	return func() { close(stopped); forwarding.Wait() }, nil
}

func isInSameGroup(pid int) bool {
	ownGroup, _ := unix.Getpgid(0)
	group, err := unix.Getpgid(pid)
	return err == nil && group == ownGroup
}
