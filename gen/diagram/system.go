package diagram

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

// SystemMermaid returns a system's groups and links as a Mermaid flowchart. The edge of a link
// that has a fault is dotted, and that of a start is thick.
func SystemMermaid(system *spec.System) []byte {
	var w indentWriter
	w.writeLine(0, "flowchart LR")
	groupIDs := allocateGroupIDs(system)
	formatLines := func(lines []string) string {
		for i, line := range lines {
			lines[i] = formatMermaidText(line)
		}
		return preventEmphasis(strings.Join(lines, "<br>"))
	}
	for _, group := range system.Groups {
		opening, closing := "(", ")"
		if group.HasCount {
			opening, closing = "[[", "]]"
		}
		w.writeLine(1, `%s%s"%s"%s`, groupIDs[group.Index], opening, formatLines(describeGroup(group)), closing)
	}
	for _, link := range system.Links {
		arrow := "-->"
		if link.IsStart() {
			arrow = "==>"
		} else if listFaults(link) != nil {
			arrow = "-.->"
		}
		w.writeLine(1, `%s %s|"%s"| %s`, groupIDs[link.From.Index], arrow, formatLines(describeLink(link)), groupIDs[link.To.Index])
	}
	return w.Bytes()
}

// SystemDOT returns a system's groups and links in Graphviz's language. Unless run is nil, it
// highlights the links that run uses, with their message counts, and lists the last states.
func SystemDOT(system *spec.System, run *Sequence) []byte {
	return new(dotWriter).renderSystem(system, run)
}

func (w *dotWriter) renderSystem(system *spec.System, run *Sequence) []byte {
	if run == nil {
		run = NewSequence(system)
	}
	groupIDs := allocateGroupIDs(system)
	w.writeLine(0, "digraph system {")
	w.writeLine(1, `graph [rankdir=LR nodesep=0.4 ranksep=0.5 pad=0.15]`)
	w.writeDOTDefaults()
	lastStates := listLastStates(run)
	for _, group := range system.Groups {
		var attributes string
		if group.HasCount {
			attributes = "shape=box3d style=filled "
		}
		if lastStates[group] != nil {
			attributes += fmt.Sprintf("color=%q fillcolor=%q ", pathColour, visitedColour)
		}
		lines := describeGroup(group)
		w.writeLine(1, `%s [%s%slabel=%s]`, groupIDs[group.Index], w.formatSelector("group", group.Index), attributes,
			w.formatLabel("b", lines[0], buildLabels(lines[1:], lastStates[group])))
	}
	usage := describeLinkUsage(run)
	for _, link := range system.Links {
		var attributes string
		if link.IsStart() {
			attributes = "arrowhead=diamond "
		} else if listFaults(link) != nil {
			attributes = "style=dashed "
		}
		if usage[link] != nil {
			attributes += fmt.Sprintf("color=%q penwidth=2 ", pathColour)
		}
		w.writeLine(1, `%s -> %s [%s%slabel=%s]`, groupIDs[link.From.Index], groupIDs[link.To.Index],
			w.formatSelector("link", link.Index), attributes, w.formatLabel("", "", buildLabels(describeLink(link), usage[link])))
	}
	w.writeLine(0, "}")
	return w.Bytes()
}

// SystemSVG renders [SystemDOT] as [SVG] does. A group is #group-N, and a link is #link-N.
func SystemSVG(ctx context.Context, system *spec.System, run *Sequence) ([]byte, error) {
	return runDot(ctx, (&dotWriter{hasSelectors: true}).renderSystem(system, run))
}

func buildLabels(plain, highlighted []string) (labels []label) {
	for _, text := range plain {
		labels = append(labels, label{phrases: []string{text}})
	}
	for _, text := range highlighted {
		labels = append(labels, label{phrases: []string{text}, taken: true})
	}
	return labels
}

// describeGroup returns a title, and then the spec's file and each fixed param.
func describeGroup(group *spec.Group) []string {
	lines := []string{group.Name, filepath.Base(group.Spec.Pos.File)}
	if group.HasCount {
		lines[0] += fmt.Sprint(" × ", len(group.Members))
	}
	for _, param := range group.FixedParams {
		if param.Type.Kind != spec.OpaqueKind {
			lines = append(lines, param.Name+"="+param.BuildField(param.Default).Value.String())
		}
	}
	return lines
}

func describeLink(link *spec.Link) []string {
	lines := []string{link.Action.Name + " starts"}
	if !link.IsStart() {
		lines[0] = link.Action.Name + " → " + link.Event.Name
	}
	if link.Route == spec.RouteIndex {
		lines = append(lines, "route: index "+link.MemberIndex.String())
	} else if link.To.HasCount {
		lines = append(lines, "route: "+link.Route.String())
	}
	if faults := listFaults(link); faults != nil {
		lines = append(lines, strings.Join(faults, ", "))
	}
	return lines
}

func listFaults(link *spec.Link) (faults []string) {
	if link.IsLossy {
		faults = append(faults, "lossy")
	}
	if link.MayDuplicate {
		faults = append(faults, "duplicates")
	}
	if link.IsUnordered {
		faults = append(faults, "unordered")
	}
	return faults
}

// listLastStates returns the state in which each group's members end, as "idle" or "2 in idle".
func listLastStates(run *Sequence) map[*spec.Group][]string {
	stateByInstance := map[*spec.Instance]string{}
	for _, line := range run.Lines {
		if _, beginsRun := slices.BinarySearch(run.RunStarts, line.Index); beginsRun {
			clear(stateByInstance)
		}
		stateByInstance[line.Instance] = line.FormatState()
	}
	result := map[*spec.Group][]string{}
	for _, group := range run.System.Groups {
		var states []string
		memberCounts := map[string]int{}
		for _, member := range group.Members {
			state := stateByInstance[member]
			if memberCounts[state]++; state != "" && memberCounts[state] == 1 {
				states = append(states, state)
			}
		}
		for _, state := range states {
			text := "in " + state
			if group.HasCount {
				text = fmt.Sprint(memberCounts[state], " ", text)
			}
			result[group] = append(result[group], text)
		}
	}
	return result
}

// describeLinkUsage returns a line of counts for each link that run uses.
func describeLinkUsage(run *Sequence) map[*spec.Link][]string {
	counts := make([]struct{ sent, delivered, lost int }, len(run.System.Links))
	for _, line := range run.Lines {
		for _, m := range line.Outgoing {
			counts[m.Link.Index].sent++
		}
		if line.Lost {
			counts[line.Taken.Link.Index].lost++
		} else if line.Taken != nil {
			counts[line.Taken.Link.Index].delivered++
		}
	}
	usage := map[*spec.Link][]string{}
	for _, link := range run.System.Links {
		switch c := counts[link.Index]; {
		case c.sent == 0:
		case link.IsStart():
			usage[link] = []string{fmt.Sprintf("%d started", c.delivered)}
		case c.lost > 0:
			usage[link] = []string{fmt.Sprintf("%d sent, %d delivered, %d lost", c.sent, c.delivered, c.lost)}
		default:
			usage[link] = []string{fmt.Sprintf("%d sent, %d delivered", c.sent, c.delivered)}
		}
	}
	return usage
}
