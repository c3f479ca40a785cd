package machinetest

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// actionStreams has, by Action.Index, the number of the stream in which the action is ordered.
type actionStreams []int

const (
	defaultStream = 0
	noStream      = -1
)

func newActionStreams(s *spec.Spec, groups [][]string, unordered []string) (actionStreams, error) {
	streams := make(actionStreams, len(s.Actions))
	assignStream := func(field string, names []string, stream int) error {
		for _, name := range names {
			action := s.FindAction(name)
			if action == nil {
				return fmt.Errorf("in %s: the spec has no action %q", field, name)
			}
			if streams[action.Index] != defaultStream {
				return fmt.Errorf("in %s: the action %q is already listed in Suite.Streams or Suite.Unordered", field, name)
			}
			streams[action.Index] = stream
		}
		return nil
	}
	for i, group := range groups {
		if err := assignStream("Suite.Streams", group, i+1); err != nil {
			return nil, err
		}
	}
	return streams, assignStream("Suite.Unordered", unordered, noStream)
}

func newUnorderedStreams(s *spec.Spec) actionStreams {
	return slices.Repeat(actionStreams{noStream}, len(s.Actions))
}

// areOrdered reports whether the system's calls to a and b must be in the spec's order.
func (streams actionStreams) areOrdered(a, b *spec.Action) bool {
	return streams[a.Index] == streams[b.Index] && streams[a.Index] != noStream
}

// compareCalls reports whether actual is a permutation of expected that keeps each stream's
// order. If not, it returns the index of the first unexpected call, or -1 if calls are only missing.
func (streams actionStreams) compareCalls(expected, actual []call) (index int, areEqual bool) {
	if slices.EqualFunc(expected, actual, call.isEqual) {
		return -1, true
	}
	remaining := slices.Clone(expected)
	for i, recorded := range actual {
		next := slices.IndexFunc(remaining, func(c call) bool { return c.isEqual(recorded) || streams.areOrdered(c.action, recorded.action) })
		if next < 0 || !remaining[next].isEqual(recorded) {
			return i, false
		}
		remaining = slices.Delete(remaining, next, next+1)
	}
	return -1, len(remaining) == 0
}
