package check

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/machine"
)

const (
	// maxLifelines is the number of lifelines drawn. If there are more instances, the least active share the last.
	maxLifelines = 16
	// minFoldedStarts is the number of consecutive starts of idle instances that are printed as one row.
	minFoldedStarts = 4
)

// FormatSequence formats a system's run as a sequence diagram, with the table of
// [FormatTrace] beside it. On an instance's lifeline, o is its start and * is an
// environment event or a timer. An arrow is the delivery of a message, and ends
// in x if the message is lost. @ is a message from the same lifeline.
func FormatSequence(trace []machine.Step, call int, cycle []machine.Step) string {
	rows := foldIdleStarts(listTraceRows(trace, call, cycle))
	lifelines := newLifelines(rows)
	var table [][]string
	for lane, name := range lifelines.names {
		table = append(table, []string{"", strings.Repeat(fmt.Sprintf("%-*s", lifelines.spacing, "|"), lane) + name})
	}
	table = append(table, []string{"", string(lifelines.drawIdle()), "instance", "event", "actions", "state"})
	for _, row := range rows {
		if row.isEllipsis {
			table = append(table, []string{"", strings.ReplaceAll(string(lifelines.drawIdle()), "|", ":"), cmp.Or(row.actions, "...")})
			continue
		}
		state := cmp.Or(describeState(row.Step), "(not started)")
		if row.Error != "" {
			state += "  (failed)"
		}
		table = append(table, []string{row.formatMargin(), lifelines.drawStep(row.Step), row.ID, lifelines.describeInput(row.Step), row.actions, state})
	}
	return formatTable(table)
}

// foldIdleStarts replaces each long series of starts of instances that take no other part with an ellipsis.
func foldIdleStarts(rows []traceRow) (folded []traceRow) {
	rowCounts := countRowsByInstance(rows)
	isActive := func(row traceRow) bool {
		return row.isEllipsis || !row.IsStart() || row.marker != "" || len(row.Sent) > 0 || rowCounts[row.ID] > 1
	}
	for len(rows) > 0 {
		idleCount := slices.IndexFunc(rows, isActive) // the last row has a marker
		if idleCount < minFoldedStarts {
			folded, rows = append(folded, rows[0]), rows[1:]
			continue
		}
		text := fmt.Sprintf("... %d instances start, %s to %s", idleCount, rows[0].ID, rows[idleCount-1].ID)
		folded, rows = append(folded, traceRow{isEllipsis: true, actions: text}), rows[idleCount:]
	}
	return folded
}

func countRowsByInstance(rows []traceRow) map[string]int {
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.ID]++
		counts[row.From]++
	}
	return counts
}

// lifelines assigns a lane to each instance, in order of appearance.
type lifelines struct {
	names    []string       // by lane
	laneByID map[string]int // lacks the instances that share the last lane
	spacing  int            // in columns
}

func newLifelines(rows []traceRow) lifelines {
	var l lifelines
	for _, row := range rows {
		for _, id := range []string{row.From, row.ID} {
			if id != "" && !slices.Contains(l.names, id) {
				l.names = append(l.names, id)
			}
		}
	}
	otherCount := 0
	if len(l.names) > maxLifelines {
		counts, ranked := countRowsByInstance(rows), slices.Clone(l.names)
		slices.SortStableFunc(ranked, func(a, b string) int { return counts[b] - counts[a] })
		others := ranked[maxLifelines-1:]
		l.names, otherCount = slices.DeleteFunc(l.names, func(id string) bool { return slices.Contains(others, id) }), len(others)
	}
	l.laneByID = map[string]int{}
	for lane, id := range l.names {
		l.laneByID[id] = lane
	}
	if otherCount > 0 {
		l.names = append(l.names, fmt.Sprintf("(%d others)", otherCount))
	}
	if l.spacing = 5; len(l.names) > maxLifelines/2 {
		l.spacing = 3
	}
	return l
}

func (l lifelines) findColumn(id string) int {
	lane, hasOwnLane := l.laneByID[id]
	if !hasOwnLane {
		lane = len(l.names) - 1
	}
	return lane * l.spacing
}

func (l lifelines) drawIdle() []byte {
	return bytes.TrimRight(bytes.Repeat(fmt.Appendf(nil, "%-*s", l.spacing, "|"), len(l.names)), " ")
}

func (l lifelines) drawStep(step machine.Step) string {
	line, from, to := l.drawIdle(), l.findColumn(step.From), l.findColumn(step.ID)
	switch {
	case step.ID == "": // a line that names no instance has no lifeline
	case step.IsStart():
		line[to] = 'o'
	case step.From == "":
		line[to] = '*'
	case from == to:
		line[to] = '@'
	default:
		direction, head := 1, byte('>')
		if to < from {
			direction, head = -1, '<'
		}
		if step.Lost {
			head = 'x'
		}
		for column := from; column != to; column += direction {
			line[column] = '-'
		}
		line[from], line[to-direction] = '+', head
	}
	return string(line)
}

// describeInput returns the step's input, with what its arrow does not show.
func (l lifelines) describeInput(step machine.Step) string {
	var notes []string
	if _, hasOwnLane := l.laneByID[step.From]; step.From != "" && !hasOwnLane {
		notes = append(notes, "from "+step.From)
	}
	if step.Overtakes > 0 {
		notes = append(notes, fmt.Sprint("overtakes ", step.Overtakes))
	}
	if step.Duplicated {
		notes = append(notes, "duplicated")
	}
	if step.Lost {
		notes = append(notes, "lost")
	}
	if notes == nil {
		return step.Input()
	}
	return step.Input() + " (" + strings.Join(notes, ", ") + ")"
}
