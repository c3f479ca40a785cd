package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestDaemonExitsWhenRunIsKilled(t *testing.T) {
	for name, sign := range map[string]int{"pid": 1, "process group": -1} {
		t.Run(name, func(t *testing.T) {
			// Every descendant inherits descriptor 3, so its EOF means that all have exited.
			reader, writer, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer reader.Close()
			cmd := exec.Command("ordain", "run", "--", "sh", "-c", `(env -i setsid sh -c 'echo started >&3; exec sleep 60' &); exec sleep 60`)
			cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{writer}, &syscall.SysProcAttr{Setpgid: true}
			err = cmd.Start()
			if writer.Close(); err != nil {
				t.Fatal(err)
			}
			defer func() { _ = cmd.Wait() }() // it reports the SIGKILL

			_ = reader.SetReadDeadline(time.Now().Add(30 * time.Second)) // a pipe supports deadlines
			if _, err := bufio.NewReader(reader).ReadString('\n'); err != nil {
				t.Errorf("the daemon did not start: %v", err)
			}
			if err := syscall.Kill(sign*cmd.Process.Pid, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			if _, err := io.ReadAll(reader); err != nil {
				t.Errorf("a descendant is still running: %v", err)
			}
		})
	}
}
