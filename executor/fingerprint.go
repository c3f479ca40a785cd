package executor

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ordain-go/ordain/executor/internal/schema"
)

// A Fingerprint is the part of a [Config] that a conversation depends on.
// System and each of Tools are SHA-256 digests.
type Fingerprint struct {
	Model   ModelInfo         `json:"model"`
	System  string            `json:"system"`
	Tools   map[string]string `json:"tools"`
	Submit  string            `json:"submit"`
	Suspend string            `json:"suspend,omitempty"`
}

func (a *agent[R]) computeFingerprint() Fingerprint {
	f := Fingerprint{Model: a.info, System: schema.ComputeDigest([]byte(a.System)), Tools: map[string]string{}, Submit: a.submitName, Suspend: a.suspendName}
	for i := range a.toolDefinitions {
		f.Tools[a.toolDefinitions[i].Name] = a.toolDefinitions[i].getSchemaDigest()
	}
	return f
}

// checkCompatible returns an error for the first difference between f, from a checkpoint, and current.
// With allowChange, only the model must be the same.
func (f Fingerprint) checkCompatible(current Fingerprint, allowChange bool) error {
	switch {
	case f.Model != current.Model:
		return fmt.Errorf("the model was %+v, and is now %+v", f.Model, current.Model)
	case allowChange:
		return nil
	case f.System != current.System:
		return errors.New("the system prompt has changed")
	case f.Submit != current.Submit:
		return fmt.Errorf("the submit tool was %q, and is now %q", f.Submit, current.Submit)
	case f.Suspend != current.Suspend:
		return fmt.Errorf("the suspend tool was %q, and is now %q", f.Suspend, current.Suspend)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(f.Tools)), slices.Sorted(maps.Keys(current.Tools))) {
		switch storedDigest, currentDigest := f.Tools[name], current.Tools[name]; {
		case currentDigest == "":
			return fmt.Errorf("tool %q has been removed", name)
		case storedDigest == "":
			return fmt.Errorf("tool %q has been added", name)
		case storedDigest != currentDigest:
			return fmt.Errorf("the schema of tool %q has changed", name)
		}
	}
	return nil
}
