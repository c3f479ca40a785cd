package diagram_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/gen/diagram"
	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec/sim"
)

func TestSequenceHasTheInterpretersQueues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		system, err := spectest.ParseSystemArchive(spectest.GenerateSystemText().Draw(t, "system"))
		if err != nil {
			t.Fatal(err)
		}
		run := diagram.NewSequence(system)
		for range 2 { // the second run drops the messages of the first
			model := sim.NewSystem(system)
			for range 60 {
				line, err := model.Apply(drawInput(t, model))
				if err != nil {
					continue // the line cannot come next
				}
				if run.AddLine(line); model.Err() != nil {
					break
				}
				if actual, expected := listQueuedMessages(run), listModelMessages(model); !slices.Equal(actual, expected) {
					t.Fatalf("after %s: the queued messages are %q, expected %q", line, actual, expected)
				}
			}
		}
		text := string(diagram.SequenceMermaid(run))
		if count := strings.Count(text, "Note over") + strings.Count(text, "-xi"); count != len(run.Lines) {
			t.Errorf("%d notes and losses, expected %d:\n%s", count, len(run.Lines), text)
		}
	})
}

func drawInput(t *rapid.T, model *sim.System) machine.Step {
	if instance := model.GetPendingStart(); instance != nil {
		return machine.Step{ID: instance.ID}
	}
	var inputs []machine.Step
	for _, queue := range model.ListQueues() {
		for index, m := range queue.Messages {
			delivery := machine.Step{ID: queue.To.ID, From: queue.From.ID, Event: m.Link.Event.Name, Overtakes: index}
			duplicate, loss := delivery, delivery
			duplicate.Duplicated, loss.Lost = m.Link.MayDuplicate, m.Link.IsLossy
			inputs = append(inputs, delivery, duplicate, loss)
		}
	}
	for _, instance := range model.GetSpec().Instances {
		for _, event := range slices.Concat(instance.Group.Spec.Events, instance.Group.Spec.Timers) {
			inputs = append(inputs, machine.Step{ID: instance.ID, Event: event.Name})
		}
	}
	return rapid.SampledFrom(inputs).Draw(t, "input")
}

func listQueuedMessages(run *diagram.Sequence) (texts []string) {
	messages := slices.Clone(run.Messages)
	slices.SortStableFunc(messages, func(a, b *diagram.Message) int {
		return slices.Compare([]int{a.From.Index, a.To.Index}, []int{b.From.Index, b.To.Index})
	})
	for _, m := range messages {
		if m.RemovedAt < 0 && !m.Link.IsStart() {
			texts = append(texts, fmt.Sprintln(m.From.ID, m.To.ID, m.Link, m.Fields))
		}
	}
	return texts
}

func listModelMessages(model *sim.System) (texts []string) {
	for _, queue := range model.ListQueues() {
		for _, m := range queue.Messages {
			texts = append(texts, fmt.Sprintln(queue.From.ID, queue.To.ID, m.Link, m.Fields))
		}
	}
	return texts
}
