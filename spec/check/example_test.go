package check_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

func ExampleSpec() {
	s, err := spec.Parse("file.yaml", []byte(`
machine: file
events: {write: , close: }
actions: {flush: }
initial: open
states:
  open:
    on:
      write: ignore
      close: closed
  closed: {final: true}
properties:
  nothing is lost: write leads to flush
`))
	if err != nil {
		log.Fatal(err)
	}
	report, err := check.Spec(context.Background(), s, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, failure := range report.Failures {
		fmt.Println(failure.Property.Title, "fails:", failure.Message)
		for _, step := range failure.Trace {
			fmt.Println(step.Input(), "->", step.State)
		}
	}
	// Output:
	// nothing is lost fails: `flush` is still pending, and the machine can wait in `open` forever: no timer is armed, and no fairness assumption covers `write` or `close`
	// (start) -> open
	// write -> open
}
