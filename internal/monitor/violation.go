package monitor

import (
	"fmt"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

// A Violation is the point at which a run violates a property.
type Violation struct {
	Clause
	// Observation is nil if the stable state at the end of the step is the violation.
	Observation *spec.Observation
	// Call is the index of the observation among the step's actions, or -1.
	Call int
	// Rule is the transition that was being taken, or the step's last. It is
	// nil if there was none.
	Rule *spec.Rule

	// names is the spec or the system.
	names interface{ DescribeObservation(spec.Observation) string }
}

// String describes the violation in the terms of the property.
func (v Violation) String() string {
	p := v.Property
	if v.Observation == nil {
		return v.describeStableState()
	}
	message := "`" + v.names.DescribeObservation(*v.Observation) + "` happens"
	subject := p.B
	if p.Form == spec.AtMost {
		subject = p.A
		if p.Limit > 0 {
			message += fmt.Sprintf(" %d times", p.Limit+1)
		}
	}
	if subject.While != nil {
		message += " while `" + subject.While.String() + "`"
	}
	switch {
	case p.Form == spec.Before && p.Reset != nil:
		return fmt.Sprintf("%s, with no `%s` before it since the start or the last `%s`", message, p.A.Text, p.Reset.Text)
	case p.Form == spec.Before:
		return fmt.Sprintf("%s, with no `%s` before it", message, p.A.Text)
	case p.Form == spec.NeverAfter:
		return fmt.Sprintf("%s, after `%s`", message, p.A.Text)
	case p.Form == spec.AtMost && p.Limit > 0 && p.Reset != nil:
		return fmt.Sprintf("%s with no `%s` between", message, p.Reset.Text)
	default:
		return message
	}
}

func (v Violation) describeStableState() string {
	p := v.Property
	switch {
	case p.Form == spec.Always:
		return fmt.Sprintf("`%s` is false in a stable state", p.Cond)
	case p.Within == nil:
		return fmt.Sprintf("`%s` is still pending, and the instance has ended", p.B.Text)
	case v.Timer != nil:
		return fmt.Sprintf("`%s` is still pending, and `%s` is restarted", p.B.Text, v.Timer.Name)
	}
	names := make([]string, len(p.Within))
	for i, timer := range p.Within {
		names[i] = "`" + timer.Name + "`"
	}
	if len(names) == 1 {
		return fmt.Sprintf("`%s` is still pending, and %s is not armed", p.B.Text, names[0])
	}
	return fmt.Sprintf("`%s` is still pending, and none of %s is armed", p.B.Text, strings.Join(names, ", "))
}
