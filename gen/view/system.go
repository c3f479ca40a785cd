package view

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/gen/diagram"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

// NewSystem is [New] for a system. It renders the system's links, and each group's machine.
func NewSystem(ctx context.Context, system *spec.System) (*Page, error) {
	svg, err := diagram.SystemSVG(ctx, system, nil)
	if err != nil {
		return nil, err
	}
	p := &Page{system: system, data: pageData{Name: system.Name, Doc: system.Doc, SystemSVG: string(svg)}}
	for _, group := range system.Groups {
		if err := p.addMachine(ctx, group.Spec); err != nil {
			return nil, err
		}
		p.data.Machines[group.Index].Group = group.Name
	}
	p.data.Check = p.newUncheckedData("Not checked")
	return p, nil
}

// sequenceData has what a system's run adds to the columns of a [run]. assets/system_run.js reads it.
type sequenceData struct {
	Lanes     []laneData `json:"lanes"`
	RunStarts []int      `json:"runStarts"`

	// These have an entry for each row.
	Lane    []int          `json:"lane"`
	Taken   []int          `json:"taken"` // the index of a message, or -1
	Arrival column[string] `json:"arrival"`

	Messages messageColumns `json:"messages"`
}

type laneData struct {
	ID      string `json:"id"`
	Machine int    `json:"machine"` // the index in pageData.Machines
}

// messageColumns has the fields of each [diagram.Message]. From and To are lanes.
type messageColumns struct {
	Label     column[string] `json:"label"`
	From      []int          `json:"from"`
	To        []int          `json:"to"`
	SentAt    []int          `json:"sentAt"`
	TakenAt   [][]int        `json:"takenAt"`
	RemovedAt []int          `json:"removedAt"`
}

// A systemRunBuilder adds a system's frames to a run, in which each start of a member is another instance.
type systemRunBuilder struct {
	run      *run
	sequence *diagram.Sequence
	numbers  map[*spec.Instance]int // of each member's latest instance in run
}

func newSystemRunBuilder(system *spec.System, r *run) *systemRunBuilder {
	return &systemRunBuilder{r, diagram.NewSequence(system), map[*spec.Instance]int{}}
}

func (b *systemRunBuilder) addFrame(f verify.SystemFrame) {
	if f.Instance < 0 {
		return // a skipped line with an unknown id has no lane
	}
	member := b.sequence.System.Instances[f.Instance]
	if f.Expected.ID == "" { // the line is skipped, or the links and queues do not allow it, so it has no effect
		f.Expected = machine.Step{ID: member.ID, Event: cmp.Or(f.Actual.Event, f.Actual.Input()), With: f.Actual.With, Refused: true}
	}
	if _, hasRow := b.numbers[member]; !hasRow || f.Expected.IsStart() {
		b.numbers[member] = len(b.run.IDs)
	}
	f.Instance = b.numbers[member]
	b.run.addFrame(member.Group.Spec, f.Frame)
	b.sequence.AddLine(f.Expected)
}

// finishRun sets the run's Sequence, after the last frame.
func (b *systemRunBuilder) finishRun() {
	data, laneByMember := &sequenceData{RunStarts: b.sequence.RunStarts}, map[*spec.Instance]int{}
	for lane, member := range b.sequence.ListInstances() {
		data.Lanes, laneByMember[member] = append(data.Lanes, laneData{member.ID, member.Group.Index}), lane
	}
	data.Taken = slices.Repeat([]int{-1}, len(b.sequence.Lines))
	for _, line := range b.sequence.Lines {
		data.Lane = append(data.Lane, laneByMember[line.Instance])
		data.Arrival.addRow(strings.Join(line.DescribeArrival(), ", "))
	}
	c := &data.Messages
	for index, m := range b.sequence.Messages {
		c.Label.addRow(m.String())
		c.From, c.To = append(c.From, laneByMember[m.From]), append(c.To, laneByMember[m.To])
		c.SentAt, c.TakenAt, c.RemovedAt = append(c.SentAt, m.SentAt), append(c.TakenAt, m.TakenAt), append(c.RemovedAt, m.RemovedAt)
		for _, row := range m.TakenAt {
			data.Taken[row] = index
		}
	}
	b.run.Sequence = data
}
