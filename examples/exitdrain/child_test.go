package exitdrain

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
)

// childStderr exceeds a pipe's capacity, so the child blocks unless it is read.
var childStderr = strings.Repeat("working\n", 20_000) + "out of memory\n"

// TestMain lets the test binary act as a child that crashes.
func TestMain(m *testing.M) {
	if os.Getenv("EXITDRAIN_CHILD") != "" {
		fmt.Fprint(os.Stderr, childStderr)
		os.Exit(3)
	}
	m.Run()
}

func TestRealChild(t *testing.T) {
	log := machinetest.Record(t, machinetest.Load(t, "exit-drain.yaml"))
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(cmd.Environ(), "EXITDRAIN_CHILD=1")
	child, err := StartChild(cmd)
	if err != nil {
		t.Fatal(err)
	}

	var actualCode int
	var actualStderr string
	manager := Manager{
		Warn: func() { log.Event("drain-timeout"); log.Action("warn-drain") },
		Publish: func(code int, stderr string) {
			log.Action("publish", machine.Int("code", code))
			actualCode, actualStderr = code, stderr
		},
	}
	manager.Supervise(Child{
		Stderr: loggedStderr{child.Stderr, log},
		Wait: func() int {
			code := child.Wait()
			log.Event("exit", machine.Int("code", code))
			return code
		},
	})

	if expected := childStderr[len(childStderr)-tailSize:]; actualCode != 3 || actualStderr != expected {
		t.Errorf("published %d and %q, expected 3 and %q", actualCode, actualStderr, expected)
	}
}

type loggedStderr struct {
	io.ReadCloser
	log *machinetest.Log
}

func (s loggedStderr) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if err == io.EOF {
		s.log.Event("stderr-eof")
	}
	return n, err
}
