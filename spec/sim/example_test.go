package sim_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

func Example() {
	s, err := spec.Parse("job.yaml", []byte(`
machine: job
timers: {backoff: 1s}
events:
  exit: {arrives: running, with: {code: 0..255}}
actions: {spawn: }
initial: running
states:
  running:
    entry: spawn
    on:
      exit: [{if: event.code == 0, to: done}, waiting]
  waiting:
    after: {backoff: running}
  done: {final: true}
`))
	if err != nil {
		log.Fatal(err)
	}
	printStep := func(step machine.Step, err error) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(step)
	}
	m := sim.New(s)
	printStep(m.Start(nil))
	printStep(m.Send("exit", machine.Fields{machine.Int("code", 1)}))
	printStep(m.Send("exit", machine.Fields{machine.Int("code", 0)}))
	printStep(m.Send("backoff", nil))
	// Output:
	// (start) -> running  do spawn
	// exit code=1 -> waiting
	// exit code=0 refused in waiting: cannot arrive now
	// backoff -> running  do spawn
}

func ExampleScript() {
	script := sim.NewScript(strings.NewReader(`# A crash, then a timer.
exit code=1
{"event":"backoff"}
`))
	for {
		step, err := script.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(script.GetLineNumber(), step.Input())
	}
	// Output:
	// 2 exit code=1
	// 3 backoff
}
