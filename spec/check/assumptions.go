package check

import (
	"fmt"

	"github.com/ordain-go/ordain/spec"
)

// listAssumptions lists what a proof assumes of the environment. Each name gets the prefix.
func listAssumptions(tasks []*spec.Task, events []*spec.Event, prefix string) (list []string) {
	add := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }
	for _, task := range tasks {
		if task.Fair {
			add("task `%s` is fair: if its state stays active, it ends", prefix+task.Name)
		}
	}
	for _, e := range events {
		if e.Task != nil {
			continue
		}
		if !e.Arrives.IsTrue() {
			add("`%s` arrives only while `%s`", prefix+e.Name, e.Arrives)
		}
		switch {
		case e.Fair == nil || e.Fair.IsFalse():
		case e.Fair.IsTrue():
			add("`%s` is fair: if it stays acceptable, it eventually occurs", prefix+e.Name)
		default:
			add("`%s` is fair while `%s`: if it stays acceptable under that condition, it eventually occurs", prefix+e.Name, e.Fair)
		}
	}
	return list
}
