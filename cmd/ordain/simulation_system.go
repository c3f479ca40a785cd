package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A systemSimulation feeds lines to the system interpreter and prints the trace.
type systemSimulation struct {
	model  *sim.System
	params map[*spec.Instance]machine.Fields // from the command line
	tracePrinter
}

func newSystemSimulation(system *spec.System, params []string, printer tracePrinter) (*systemSimulation, error) {
	s := &systemSimulation{sim.NewSystem(system), map[*spec.Instance]machine.Fields{}, printer}
	for _, param := range params {
		if err := s.addParam(param); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// addParam reads INSTANCE.NAME=VALUE, where INSTANCE is a group or one member.
func (s *systemSimulation) addParam(param string) error {
	system := s.model.GetSpec()
	name, assignment, _ := strings.Cut(param, ".")
	members := slices.DeleteFunc(slices.Clone(system.Instances), func(i *spec.Instance) bool { return i.ID != name && i.Group.Name != name })
	if len(members) == 0 {
		return fmt.Errorf("expected INSTANCE.NAME=VALUE with an instance of the system, found %#.80q", param)
	}
	group := members[0].Group
	fields, err := sim.ParseFields([]string{assignment}, group.Spec.Params...)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(group.FixedParams, func(d *spec.Decl) bool { return d.Name == fields[0].Name }) {
		return fmt.Errorf("the system fixes `%s.%s` under `params`", group.Name, fields[0].Name)
	}
	for _, member := range members {
		s.params[member] = overrideFields(s.params[member], fields)
	}
	_, err = sim.New(group.Spec).Start(fields)
	return err
}

// runScript runs a whole script, and stops at its first invalid line.
func (s *systemSimulation) runScript(script *sim.Script) error {
	for hasRun := false; ; hasRun = true {
		input, err := script.Next()
		if hasRun && err == nil && s.model.BeginsRun(input) {
			s.model = sim.NewSystem(s.model.GetSpec())
		}
		// A script may have its own start lines.
		var startedID string
		if err == nil && input.IsStart() {
			startedID = input.ID
		}
		if startErr := s.runStartsBefore(startedID); startErr != nil {
			err = startErr
		} else if err == nil {
			err = s.runStep(input)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("<stdin>:%d: %w", script.GetLineNumber(), err)
		}
	}
}

func (s *systemSimulation) runStart() error { return s.runStartsBefore("") }

// runStartsBefore runs the starts that are due, and stops before that of the instance id.
func (s *systemSimulation) runStartsBefore(id string) error {
	for instance := s.model.GetPendingStart(); instance != nil && instance.ID != id; instance = s.model.GetPendingStart() {
		if err := s.runStep(machine.Step{ID: instance.ID}); err != nil {
			return err
		}
	}
	return nil
}

func (s *systemSimulation) runStep(input machine.Step) error {
	if input.IsStart() {
		input.Params = overrideFields(input.Params, s.params[s.model.GetSpec().FindInstance(input.ID)])
	}
	line, err := s.model.ApplyScriptLine(input)
	if err != nil {
		return err
	}
	return s.printStep(line, sim.FormatSystemLine)
}

func (s *systemSimulation) formatPrompt() string {
	system := s.model.GetSpec()
	if !slices.ContainsFunc(system.Instances, s.model.IsLive) {
		return ""
	}
	var text strings.Builder
	for _, instance := range system.Instances {
		fmt.Fprintf(&text, "  %s\n", s.formatInstance(instance))
	}
	for _, queue := range s.model.ListQueues() {
		var messages []string
		for _, message := range queue.Messages {
			messages = append(messages, machine.Step{Event: message.Link.Event.Name, With: message.Fields}.Input())
		}
		fmt.Fprintf(&text, "  %s -> %s: %s\n", queue.From.ID, queue.To.ID, strings.Join(messages, ", "))
		for position, message := range queue.Messages {
			if position == 0 || message.Link.IsUnordered {
				fmt.Fprintf(&text, "    next: %s\n", formatDelivery(queue, position))
			}
		}
	}
	return text.String() + system.Name + "> "
}

func (s *systemSimulation) formatInstance(instance *spec.Instance) string {
	m := s.model.GetMachine(instance)
	if m.GetState() == nil {
		return instance.ID + " has not started"
	}
	text := instance.ID + " in " + m.FormatRestoreLine().FormatState()
	if inputs := formatInputs(m, slices.DeleteFunc(m.ListAcceptableEvents(), instance.Group.IsLinked)); inputs != "" {
		text += "\n    next: " + instance.ID + " " + inputs
	}
	return text
}

// formatDelivery returns the script line that delivers a message, with the faults that it may have in brackets.
func formatDelivery(queue sim.Queue, position int) string {
	link := queue.Messages[position].Link
	text := fmt.Sprintf("%s %s from %s", queue.To.ID, link.Event.Name, queue.From.ID)
	if position > 0 {
		text += fmt.Sprintf(" overtakes %d", position)
	} else if link.IsLossy {
		text += " [lost]"
	}
	if link.MayDuplicate {
		text += " [duplicated]"
	}
	return text
}
