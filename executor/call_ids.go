package executor

import (
	"slices"
	"strconv"
)

// A callIDSet holds the call IDs of a conversation. Providers reject one in which an ID is missing or occurs twice.
type callIDSet map[string]struct{}

// assignIDs adds the IDs of calls to the set, after replacing each that is empty or
// already in it. It returns a copy of calls if it replaces any. turn counts from 1.
func (ids callIDSet) assignIDs(calls []Call, turn int) []Call {
	assigned := calls
	for i := range calls {
		id := calls[i].ID
		for number := i; id == "" || ids.containsID(id); number++ {
			id = "call_" + strconv.Itoa(turn) + "_" + strconv.Itoa(number)
		}
		if ids[id] = struct{}{}; id == calls[i].ID {
			continue
		}
		if &assigned[0] == &calls[0] {
			assigned = slices.Clone(calls)
		}
		assigned[i].ID = id
	}
	return assigned
}

func (ids callIDSet) containsID(id string) bool {
	_, found := ids[id]
	return found
}

// deduplicateCallIDs makes the IDs of a stored conversation unique, and returns them.
// It replaces the Calls and Results of messages, and does not write to those slices.
func deduplicateCallIDs(messages []Message) callIDSet {
	ids := make(callIDSet, len(messages)/2+24) // with room for the calls of a short run
	for i := 1; i < len(messages)-1; i++ {
		reply, answer := &messages[i], &messages[i+1]
		calls := ids.assignIDs(reply.Calls, (i+1)/2)
		if slices.Equal(calls, reply.Calls) {
			continue
		}
		reply.Calls, answer.Results = calls, slices.Clone(answer.Results)
		for j := range calls {
			answer.Results[j].ID = calls[j].ID
		}
	}
	return ids
}
