package main

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// startRunWithDaemon starts a command whose descendant is in a session of its own. It
// returns a FIFO that only the descendant has open for writing, so that EOF means its exit.
func startRunWithDaemon(t *testing.T, daemonScript string, flags ...string) (runProcess, *os.File) {
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("FIFO", path)
	r := startRun(t, `setsid sh -c 'exec >"$FIFO"; `+daemonScript+`' >/dev/null 2>&1 & read line`, flags...)
	fifo, err := os.Open(path) // blocks until the descendant has opened it
	r.requireNoError(err)
	t.Cleanup(func() { _ = fifo.Close() })
	r.requireNoError(fifo.SetReadDeadline(time.Now().Add(20 * time.Second)))
	return r, fifo
}

func TestRunEndsDaemonWhenKilled(t *testing.T) {
	r, fifo := startRunWithDaemon(t, "exec sleep 30")
	r.requireNoError(r.cmd.Process.Kill())
	r.assertStatus(-1)
	_, err := io.ReadAll(fifo)
	r.requireNoError(err)
}

func TestRunKeepsDaemonOnlyWithFlag(t *testing.T) {
	for flag, expected := range map[string]string{"--keep-daemons": "alive\n", "--keep-daemons=false": ""} {
		// The descendant writes once the file exists, or exits after 30 seconds.
		r, fifo := startRunWithDaemon(t, `for i in $(seq 600); do test -e "$FIFO.exited" && exec echo alive; sleep 0.05; done`, flag)
		_, err := io.WriteString(r.stdin, "\n")
		r.requireNoError(err)
		r.assertStatus(0)
		r.requireNoError(os.WriteFile(fifo.Name()+".exited", nil, 0o600))
		if output, err := io.ReadAll(fifo); string(output) != expected || err != nil {
			t.Errorf("%s: the descendant wrote %q, %v; expected %q", flag, output, err, expected)
		}
	}
}
