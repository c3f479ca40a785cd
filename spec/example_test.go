package spec_test

import (
	"fmt"
	"log"

	"github.com/ordain-go/ordain/spec"
)

func ExampleParse() {
	s, err := spec.Parse("door.yaml", []byte(`
machine: door
events: {push: , lock: }
initial: unlocked
states:
  unlocked:
    on: {lock: locked}
    initial: shut
    states:
      shut: {on: {push: open}}
      open: {on: {push: shut, lock: ignore}}
  locked: {final: true}
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, dispatch := range s.Program.Dispatches {
		for _, cell := range dispatch.Tables[0].Cells {
			fmt.Printf("%s takes %s\n", cell.Atom.Name, cell.Transitions[0].Rule)
		}
	}
	// Output:
	// shut takes push in shut -> open
	// open takes push in open -> shut
	// shut takes lock in unlocked -> locked
	// open takes lock in open
}

func ExampleErrorList() {
	_, err := spec.Parse("job.yaml", []byte(`machine: job
initial: runing
states:
  running: {entry: spawn}
`))
	fmt.Println(err)
	// Output:
	// job.yaml:2:10: unknown state `runing`; did you mean `running`?
	//     initial: runing
	//              ^
	// job.yaml:4:20: unknown action `spawn`
	//       running: {entry: spawn}
	//                        ^
}
