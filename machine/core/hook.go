package core

import (
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A Hook describes an action or a guard.
type Hook struct {
	Name    string
	IsGuard bool
	// Arguments has those of an action that traces show.
	Arguments []Argument
}

// An Argument describes an argument of an action.
type Argument struct {
	Name      string
	IsBool    bool
	EnumNames []string
}

// listArguments names the values of the hook's Arguments.
func (h *Hook) listArguments(values []int) machine.Fields {
	fields := make(machine.Fields, len(h.Arguments))
	for i, argument := range h.Arguments {
		fields[i] = machine.Field{Name: argument.Name, Value: formatNumber(values[i], argument.EnumNames)}
		if argument.IsBool {
			fields[i].Value.Kind = machine.BoolKind
		}
	}
	return fields
}

// EncodeBool returns the number under which a bool is recorded.
func EncodeBool(value bool) int {
	if value {
		return 1
	}
	return 0
}

// A hookID identifies what a step is waiting for.
type hookID uint32

const (
	noHook hookID = iota
	observerHook
	// firstHook is that of Definition.Hooks[0]. After those hooks, each event has one for its duration function.
	firstHook
)

func (d *Definition[S, E, F, D]) describeHook(hook hookID) (kind machine.HookKind, name string) {
	switch index := int(hook) - int(firstHook); {
	case hook == observerHook:
		return machine.ObserverHook, ""
	case index >= len(d.Hooks):
		return machine.DurationHook, d.Chart.Events[index-len(d.Hooks)].Name
	case d.Hooks[index].IsGuard:
		return machine.GuardHook, d.Hooks[index].Name
	default:
		return machine.ActionHook, d.Hooks[index].Name
	}
}

// BeginHook publishes the data for Definition.Hooks[index] to read, and reports whether to call it.
// The hook counts as running until the next hook or the end of the step, since the code between cannot block.
func (r *Runtime[S, E, F, D]) BeginHook(index int) bool {
	switch hook := firstHook + hookID(index); {
	case r.muted:
		return false
	case r.word.Load()&(watchedAlways|watchedUntilUnlock) == 0:
		r.publish(hook)
	case r.observation != nil:
		r.beginTimedHook(hook, r.observation.timeHook(hook))
	default:
		r.beginTimedHook(hook, r.watchdog.Load().readClock())
	}
	return true
}

func (r *Runtime[S, E, F, D]) beginTimedHook(hook hookID, now time.Duration) {
	w := r.watchdog.Load()
	w.setHookStart(now)
	r.publish(hook)
	w.arm(w.threshold)
}
