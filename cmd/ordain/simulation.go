package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

var errStepFailed = errors.New("the step failed")

// A simulator runs the inputs of a machine or a system, and prints the trace.
type simulator interface {
	runScript(script *sim.Script) error
	// runStart runs the starts that are due, with the default params.
	runStart() error
	runStep(input machine.Step) error
	// formatPrompt returns "" once the run has ended.
	formatPrompt() string
}

type tracePrinter struct {
	out    *bufio.Writer
	asJSON bool
}

// printStep prints a step as JSON, or as the text that formatStep returns. It returns errStepFailed if the step failed.
func (p tracePrinter) printStep(step machine.Step, formatStep func(machine.Step) string) (err error) {
	if p.asJSON {
		_, err = p.out.Write(step.AppendLine(p.out.AvailableBuffer()))
	} else {
		_, err = fmt.Fprintln(p.out, formatStep(step))
	}
	if step.Error != "" {
		return fmt.Errorf("%w: %s", errStepFailed, step.Error)
	}
	return err
}

// A simulation feeds steps to the interpreter and prints the trace.
type simulation struct {
	spec      *spec.Spec
	params    machine.Fields          // from the command line
	instances map[string]*sim.Machine // by the `id` of a trace line, which is usually empty
	tracePrinter
}

func newSimulation(machineSpec *spec.Spec, params []string, printer tracePrinter) (s *simulation, err error) {
	s = &simulation{spec: machineSpec, instances: map[string]*sim.Machine{}, tracePrinter: printer}
	if s.params, err = sim.ParseFields(params, s.spec.Params...); err == nil {
		_, err = sim.New(s.spec).Start(s.params)
	}
	return s, err
}

func (s *simulation) runStart() error {
	if len(s.instances) > 0 {
		return nil
	}
	return s.runStep(machine.Step{})
}

func (s *simulation) formatPrompt() string {
	m := s.instances[""]
	if m.HasEnded() {
		return ""
	}
	inputs := cmp.Or(formatInputs(m, m.ListAcceptableEvents()), "no event is accepted in this state")
	return fmt.Sprintf("  next: %s\n%s> ", inputs, m.FormatRestoreLine().FormatState())
}

// runScript runs a whole script, and stops at its first invalid line.
func (s *simulation) runScript(script *sim.Script) error {
	for {
		input, err := script.Next()
		// A script may begin with its own start line.
		if len(s.instances) == 0 && (err != nil || !input.IsStart() && input.ID == "") {
			if err := s.runStep(machine.Step{}); err != nil {
				return err
			}
		}
		if err == nil {
			err = s.runStep(input)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("<stdin>:%d: %w", script.GetLineNumber(), err)
		}
	}
}

// runInteractive prompts for each step, and prompts again after an invalid one.
func runInteractive(s simulator, script *sim.Script, prompt func(format string, args ...any), printer tracePrinter) error {
	err := s.runStart()
	for !errors.Is(err, io.EOF) && !errors.Is(err, errStepFailed) {
		if err := printer.out.Flush(); err != nil {
			return err
		}
		if err != nil {
			prompt("  %v\n", err)
		}
		text := s.formatPrompt()
		if text == "" {
			return nil
		}
		prompt("%s", text)
		var input machine.Step
		if input, err = script.Next(); err == nil {
			err = s.runStep(input)
		}
		if err == nil {
			err = s.runStart()
		}
	}
	if errors.Is(err, io.EOF) {
		prompt("\n")
		return nil
	}
	return err
}

func formatInputs(m *sim.Machine, events []*spec.Event) string {
	var texts []string
	for _, event := range events {
		text := event.Name
		if event.Timer {
			text += " (timer)"
		} else if event.Task != nil {
			text += " (task)"
		}
		for _, d := range event.Fields {
			if d.Type.Kind != spec.OpaqueKind {
				text += " " + d.Name + "=" + d.Type.String()
			}
		}
		for _, guard := range listCalledGuards(m, event) {
			text += " " + guard.Name + "=bool"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " | ")
}

// listCalledGuards returns the guards that the active handlers of event may call.
func listCalledGuards(m *sim.Machine, event *spec.Event) (guards []*spec.Guard) {
	var visit func(e *spec.Expr)
	visit = func(e *spec.Expr) {
		if e == nil {
			return
		}
		if e.Guard != nil && !slices.Contains(guards, e.Guard) {
			guards = append(guards, e.Guard)
		}
		visit(e.X)
		visit(e.Y)
	}
	for _, table := range m.GetSpec().Program.Dispatches[event.Index].Tables {
		for _, cell := range table.Cells {
			if m.IsActive(cell.Atom) {
				for _, t := range cell.Transitions {
					visit(t.Guard)
				}
			}
		}
	}
	return guards
}

// runStep runs one input and prints it.
func (s *simulation) runStep(input machine.Step) error {
	if input.IsUndelivered() {
		return nil
	}
	step, err := s.applyInput(input)
	if err != nil {
		return err
	}
	step.ID = input.ID
	return s.printStep(step, func(step machine.Step) string {
		if step.ID == "" {
			return step.String()
		}
		return fmt.Sprintf("%q %s", step.ID, step)
	})
}

// overrideFields returns fields with the values of overrides.
func overrideFields(fields, overrides machine.Fields) machine.Fields {
	isOverridden := func(f machine.Field) bool { _, found := overrides.Get(f.Name); return found }
	return append(slices.DeleteFunc(fields, isOverridden), overrides...)
}

// applyInput sends input to its instance. A start line creates a new instance.
func (s *simulation) applyInput(input machine.Step) (machine.Step, error) {
	m := s.instances[input.ID]
	switch {
	case input.IsStart():
		m = sim.New(s.spec)
		input.Params = overrideFields(input.Params, s.params)
		step, err := m.Apply(input)
		if err == nil {
			s.instances[input.ID] = m
		}
		return step, err
	case m == nil:
		return machine.Step{}, fmt.Errorf("no start line with the id %.80q comes before this step", input.ID)
	}
	return m.Apply(input)
}
