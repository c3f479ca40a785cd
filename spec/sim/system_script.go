package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// parseSystemInput reads INSTANCE EVENT, and then fields and clauses in any order. Each `to` goes in Sent.
func parseSystemInput(system *spec.System, words []string) (machine.Step, error) {
	instance, err := findInstance(system, words[0])
	if err != nil {
		for _, group := range system.Groups {
			if group.Spec.FindEvent(words[0]) != nil && system.FindGroup(words[0]) == nil {
				return machine.Step{}, fmt.Errorf("a line begins with its instance, as in `%s %s`", group.Members[0].ID, words[0])
			}
		}
		return machine.Step{}, err
	} else if len(words) == 1 {
		return machine.Step{}, fmt.Errorf("expected an event or a timer after `%s`", instance.ID)
	}
	var clauses machine.Step
	input := []string{words[1]}
	for rest := words[2:]; len(rest) > 0 && err == nil; rest = rest[1:] {
		switch word := rest[0]; {
		case word == "lost":
			clauses.Lost = true
		case word == "duplicated":
			clauses.Duplicated = true
		case word != "from" && word != "to" && word != "overtakes":
			input = append(input, word)
		case len(rest) == 1:
			err = fmt.Errorf("`%s` has no operand; write `from INSTANCE`, `to INSTANCE` or `overtakes COUNT`", word)
		default:
			rest = rest[1:]
			err = parseClause(system, &clauses, word, rest[0])
		}
	}
	if err != nil {
		return machine.Step{}, err
	}
	step, err := parseInput(instance.Group.Spec, input)
	clauses.ID, clauses.Event, clauses.With = instance.ID, step.Event, step.With
	return clauses, err
}

func parseClause(system *spec.System, step *machine.Step, keyword, operand string) (err error) {
	switch keyword {
	case "overtakes":
		if step.Overtakes, err = strconv.Atoi(operand); err != nil || step.Overtakes < 0 {
			return fmt.Errorf("expected a number of messages after `overtakes`, found %#.80q", operand)
		}
		return nil
	case "from":
		step.From = operand
	default:
		step.Sent = append(step.Sent, operand)
	}
	_, err = findInstance(system, operand)
	return err
}

// ApplyScriptLine is [System.Apply] for a line of a [Script]. It finds From if only one queue offers
// the event. Unless the line has a State, as in a trace, Sent has only the receivers of the routes `any`.
func (s *System) ApplyScriptLine(input machine.Step) (step machine.Step, err error) {
	if input.State != "" {
		return s.Apply(input)
	}
	if input.From == "" {
		if input.From, err = s.findSender(input); err != nil {
			return step, err
		}
	}
	choices := input.Sent
	if input.Sent = nil; choices == nil {
		return s.Apply(input)
	}
	trial := s.Clone()
	trial.ChooseReceiver = func(candidates []*spec.Instance) (chosen *spec.Instance) {
		if len(choices) > 0 && slices.Contains(candidates, s.spec.FindInstance(choices[0])) {
			chosen, choices = s.spec.FindInstance(choices[0]), choices[1:]
		}
		return chosen
	}
	if step, err = trial.Apply(input); err != nil {
		return step, err
	} else if len(choices) > 0 && step.Error == "" {
		return machine.Step{}, newConflictError("the step has no route `any` that can choose `%s`", choices[0])
	}
	input.Sent = step.Sent
	return s.Apply(input)
}

// findSender returns the sender of the only queue that offers a line's event, or "" if the event is not linked.
func (s *System) findSender(input machine.Step) (string, error) {
	instance := s.spec.FindInstance(input.ID)
	if instance == nil {
		return "", nil
	}
	event := instance.Group.Spec.FindEvent(input.Event)
	if event == nil || !instance.Group.IsLinked(event) {
		return "", nil
	}
	var senders []string
	for _, queue := range s.ListQueues() {
		if queue.To == instance && uint(input.Overtakes) < uint(len(queue.Messages)) && queue.Messages[input.Overtakes].Link.Event == event {
			senders = append(senders, queue.From.ID)
		}
	}
	switch len(senders) {
	case 0:
		position := "the oldest message"
		if input.Overtakes > 0 {
			position = fmt.Sprint("message ", input.Overtakes+1)
		}
		return "", newConflictError("`%s` comes only through a link, and is not %s of any queue to `%s`", event.Name, position, instance.ID)
	case 1:
		return senders[0], nil
	}
	return "", newConflictError("several queues offer `%s`; add `from %s`", event.Name, strings.Join(senders, "` or `from "))
}

// FormatSystemLine returns a line of a system's trace as text. It begins with the line's input, as a [Script] reads it.
func FormatSystemLine(line machine.Step) string {
	text := line.ID + " " + line.Input()
	if line.From != "" {
		text += " from " + line.From
	}
	if line.Overtakes > 0 {
		text += " overtakes " + strconv.Itoa(line.Overtakes)
	}
	if line.Duplicated {
		text += " duplicated"
	}
	switch {
	case line.Lost:
		return text + " lost"
	case line.IsUndelivered():
		return text + " refused: " + string(line.Reason)
	}
	text += strings.TrimPrefix(line.String(), line.Input())
	if len(line.Sent) > 0 && line.Error == "" {
		text += "  sent to " + strings.Join(line.Sent, ", ")
	}
	return text
}
