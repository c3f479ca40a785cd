package exitdrain

import (
	"io"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
)

// newSuite returns a suite that runs supervise on a fake child.
func newSuite(t *testing.T, supervise func(Manager, Child)) *machinetest.Suite {
	return &machinetest.Suite{
		Spec: machinetest.Load(t, "exit-drain.yaml"),
		New: func(r *machinetest.Recorder) machinetest.System {
			stderr, stderrWriter := io.Pipe()
			exit := make(chan int, 1)
			manager := Manager{
				Warn:    func() { r.Action("warn-drain") },
				Publish: func(code int, _ string) { r.Action("publish", machine.Int("code", code)) },
			}
			go supervise(manager, Child{Stderr: stderr, Wait: func() int { return <-exit }})
			return machinetest.System{
				Events: machinetest.Events{
					"exit":       func(with machinetest.Values) { exit <- with.Int("code") },
					"stderr-eof": func(machinetest.Values) { _ = stderrWriter.Close() },
				},
				Close: func() { close(exit); _ = stderrWriter.Close() },
			}
		},
	}
}
