package diagram

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

// SequenceMermaid returns a run as a Mermaid sequence diagram. A note shows each line's input,
// actions and resulting state. Mermaid's arrows are horizontal, so a message has a dotted arrow
// where it is sent, and a solid one where it is delivered or lost. Only the solid arrow is drawn
// if the next line takes the message.
func SequenceMermaid(s *Sequence) []byte {
	var w indentWriter
	w.writeLine(0, "sequenceDiagram")
	ids, lifelineIDs := idSet{}, map[*spec.Instance]string{}
	for _, instance := range s.ListInstances() {
		lifelineIDs[instance] = ids.allocateID("i_", instance.ID)
		w.writeLine(1, "participant %s as %s", lifelineIDs[instance], escapeMermaidLine(instance.ID))
	}
	writeArrow := func(m *Message, arrow string, phrases ...string) {
		w.writeLine(1, "%s%s%s: %s", lifelineIDs[m.From], arrow, lifelineIDs[m.To], formatMermaidText(phrases...))
	}
	for _, line := range s.Lines {
		if line.Lost {
			writeArrow(line.Taken, "-x", buildArrivalLabel(line)...)
			continue
		}
		if line.Taken != nil {
			writeArrow(line.Taken, "->>", buildArrivalLabel(line)...)
		}
		w.writeLine(1, "Note over %s: %s", lifelineIDs[line.Instance], formatMermaidNote(line))
		for _, m := range line.Outgoing {
			if m.TakenAt == nil {
				writeArrow(m, "--)", "send "+m.String(), "(not delivered)")
			} else if m.TakenAt[0] > line.Index+1 {
				writeArrow(m, "--)", "send "+m.String())
			}
		}
	}
	return w.Bytes()
}

func buildArrivalLabel(line SequenceLine) []string {
	if phrases := line.DescribeArrival(); phrases != nil {
		return []string{line.Taken.String(), "(" + strings.Join(phrases, ", ") + ")"}
	}
	return []string{line.Taken.String()}
}

func formatMermaidNote(line SequenceLine) string {
	const maxCallCount = 20
	texts := []string{formatMermaidText(fmt.Sprintf("step %d:", line.Index), line.Input())}
	if calls := line.Calls(); len(calls) > maxCallCount {
		texts = append(texts, formatMermaidText("do "+strings.Join(calls[:maxCallCount], ", ")+", ..."))
	} else if len(calls) > 0 {
		texts = append(texts, formatMermaidText("do "+strings.Join(calls, ", ")))
	}
	texts = append(texts, formatMermaidText(describeOutcome(line)...))
	if line.Error != "" {
		texts = append(texts, formatMermaidText("failed: "+line.Error))
	}
	return strings.Join(texts, "<br>")
}

func describeOutcome(line SequenceLine) []string {
	switch {
	case line.Refused:
		return []string{"refused", "(" + cmp.Or(line.FormatState(), "not started") + ")"}
	case len(line.Vars) > 0:
		return []string{"→ " + line.FormatState(), "[" + line.Vars.String() + "]"}
	}
	return []string{"→ " + line.FormatState()}
}
