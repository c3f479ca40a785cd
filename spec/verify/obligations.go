package verify

import (
	"fmt"

	"github.com/ordain-go/ordain/spec"
)

// pendingObligations counts, for each `leads to` property, the instances in which it is pending.
type pendingObligations map[*spec.Property]pendingInstances

type pendingInstances struct {
	count int
	minID string // the example to report, independent of insertion order
}

func (all pendingObligations) addInstance(id string, pending []*spec.Property) {
	for _, p := range pending {
		instances := all[p]
		if instances.count++; instances.count == 1 || id < instances.minID {
			instances.minID = id
		}
		all[p] = instances
	}
}

func (p pendingInstances) formatNote(property *spec.Property) string {
	return fmt.Sprintf("property %q is pending: `%s` has not occurred%s", property.Title, property.B.Text, p.formatInstances())
}

func (p pendingInstances) formatInstances() string {
	switch {
	case p.count == 1 && p.minID == "":
		return ""
	case p.count == 1:
		return fmt.Sprintf(" in instance %.80q", p.minID)
	case p.minID == "":
		return fmt.Sprintf(" in %d instances", p.count)
	}
	return fmt.Sprintf(" in %d instances, such as %.80q", p.count, p.minID)
}
