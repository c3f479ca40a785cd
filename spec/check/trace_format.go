package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/ordain-go/ordain/machine"
)

// FormatTrace formats a run as an indented table. It marks the last step of trace
// and, unless call is -1, that one of its actions. Cycle may be nil.
func FormatTrace(trace []machine.Step, call int, cycle []machine.Step) string {
	table := [][]string{{"", "event", "actions", "state"}}
	for _, row := range listTraceRows(trace, call, cycle) {
		if row.isEllipsis {
			table = append(table, []string{"", "...", "...", "..."})
		} else {
			table = append(table, []string{row.formatMargin(), row.Input(), row.actions, describeState(row.Step)})
		}
	}
	return formatTable(table)
}

// A traceRow is a step to print, or an ellipsis in place of several.
type traceRow struct {
	machine.Step
	index           int
	marker, actions string
	isEllipsis      bool
}

func (r traceRow) formatMargin() string { return fmt.Sprintf("%6s %3d", r.marker, r.index) }

// listTraceRows omits the steps that are far from the first step, the last of trace and the last of cycle.
func listTraceRows(trace []machine.Step, call int, cycle []machine.Step) (rows []traceRow) {
	const contextStepCount = 50
	steps, last := slices.Concat(trace, cycle), len(trace)-1
	for i, step := range steps {
		if distance := min(i, len(steps)-1-i, max(i-last, last-i)); distance >= contextStepCount {
			if !rows[len(rows)-1].isEllipsis {
				rows = append(rows, traceRow{isEllipsis: true})
			}
			continue
		}
		marker, calls := "", step.Calls()
		switch {
		case i > last:
			marker = "loop"
		case i == last:
			marker = "=>"
			if call >= 0 {
				calls[call] = ">>" + calls[call] + "<<"
			}
		}
		rows = append(rows, traceRow{Step: step, index: i, marker: marker, actions: describeActions(step, calls)})
	}
	return rows
}

// formatTable aligns the cells of each column. The last cell of a row does not widen its column.
func formatTable(table [][]string) string {
	widths := map[int]int{}
	for _, row := range table {
		for column, cell := range row[:len(row)-1] {
			widths[column] = max(widths[column], measureWidth(cell))
		}
	}
	lines := make([]string, len(table))
	for i, row := range table {
		for column, cell := range row[:len(row)-1] {
			lines[i] += cell + strings.Repeat(" ", widths[column]-measureWidth(cell)+2)
		}
		lines[i] = strings.TrimRight(lines[i]+row[len(row)-1], " ")
	}
	return strings.Join(lines, "\n")
}

// measureWidth returns the number of terminal columns that text occupies.
func measureWidth(text string) (columnCount int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columnCount += 2
		default:
			columnCount++
		}
	}
	return columnCount
}

func describeActions(step machine.Step, calls []string) string {
	const maxCallCount = 20
	switch {
	case step.Refused:
		return "(refused)"
	case len(calls) == 0:
		return "-"
	case len(calls) > maxCallCount && step.Error != "":
		calls = append(calls[:maxCallCount], "...")
	}
	return strings.Join(calls, ", ")
}

func describeState(step machine.Step) string {
	if len(step.Vars) == 0 {
		return step.FormatState()
	}
	return step.FormatState() + "  [" + step.Vars.String() + "]"
}
