package sqlstore

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
)

// A timestamp is a time in microseconds since 1970, or 0 for none.
type timestamp = int64

// toTimestamp rounds up, so that a deadline has passed when its timestamp has.
func toTimestamp(t time.Time) timestamp {
	if t.IsZero() {
		return 0
	}
	return max(t.Add(time.Microsecond-1).UnixMicro(), 1)
}

func fromTimestamp(t timestamp) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMicro(t).UTC()
}

// getNow returns a time that a timestamp holds exactly.
func getNow() time.Time { return time.Now().Truncate(time.Microsecond) }

type instanceKey struct{ machine, id string }

// An instanceRow is a row of ordain_instances.
type instanceRow struct {
	instanceKey
	token                                      string
	createdAt, updatedAt, deadline, dueAt      timestamp
	state, activeStates, snapshot, recentLines string
	isEnded                                    bool
	chunkCount, actionCount, completedCount    int64
	instanceStatus
}

// An instanceStatus has the indexed columns that few steps change.
type instanceStatus struct {
	version      string
	finishedAt   timestamp
	failure      string
	attemptCount int64
}

// The columns, in groups that an update writes or omits together. SQLite rewrites
// each index that has an assigned column, even if its value stays the same.
var (
	fixedColumns  = []string{"machine", "id", "token", "created_at"}
	stepColumns   = []string{"state", "active_states", "snapshot", "recent_lines", "is_ended", "deadline", "updated_at", "chunk_count", "action_count", "completed_count"}
	dueColumns    = []string{"due_at"}
	statusColumns = []string{"version", "finished_at", "error", "attempt_count"}
	allColumns    = slices.Concat(fixedColumns, stepColumns, dueColumns, statusColumns)

	instanceColumns = "i." + strings.Join(allColumns, ", i.")
	selectInstances = "SELECT " + instanceColumns + " FROM ordain_instances i "
	selectInstance  = selectInstances + "WHERE machine = $1 AND id = $2"
	insertInstance  = formatInsert()
	// updateInstance is indexed by whether dueColumns, and then statusColumns, have changed.
	updateInstance = map[[2]bool]string{
		{false, false}: formatUpdate(stepColumns),
		{true, false}:  formatUpdate(stepColumns, dueColumns),
		{false, true}:  formatUpdate(stepColumns, statusColumns),
		{true, true}:   formatUpdate(stepColumns, dueColumns, statusColumns),
	}
)

func formatInsert() string {
	placeholders := make([]string, len(allColumns))
	for i := range placeholders {
		placeholders[i] = fmt.Sprintf("$%d", i+1)
	}
	return "INSERT INTO ordain_instances (" + strings.Join(allColumns, ", ") + ") VALUES (" + strings.Join(placeholders, ", ") + ")"
}

func formatUpdate(groups ...[]string) string {
	assignments := slices.Concat(groups...)
	for i := range assignments {
		assignments[i] += fmt.Sprintf(" = $%d", i+3)
	}
	return "UPDATE ordain_instances SET " + strings.Join(assignments, ", ") + " WHERE machine = $1 AND id = $2"
}

// listDestinations returns a pointer for each of allColumns.
func (r *instanceRow) listDestinations() []any {
	return []any{
		&r.machine, &r.id, &r.token, &r.createdAt,
		&r.state, &r.activeStates, &r.snapshot, &r.recentLines, &r.isEnded, &r.deadline, &r.updatedAt, &r.chunkCount, &r.actionCount, &r.completedCount,
		&r.dueAt, &r.version, &r.finishedAt, &r.failure, &r.attemptCount,
	}
}

// write inserts the row, or updates the columns that may differ from stored.
func (r *instanceRow) write(session Session, stored *instanceRow) {
	isNew := !stored.exists()
	hasDue, hasStatus := isNew || r.dueAt != stored.dueAt, isNew || r.instanceStatus != stored.instanceStatus
	statement, arguments := updateInstance[[2]bool{hasDue, hasStatus}], append(make([]any, 0, len(allColumns)), r.machine, r.id)
	if isNew {
		statement, arguments = insertInstance, append(arguments, r.token, r.createdAt)
	}
	arguments = append(arguments, r.state, r.activeStates, r.snapshot, r.recentLines, r.isEnded, r.deadline, r.updatedAt, r.chunkCount, r.actionCount, r.completedCount)
	if hasDue {
		arguments = append(arguments, r.dueAt)
	}
	if hasStatus {
		arguments = append(arguments, r.version, r.finishedAt, r.failure, r.attemptCount)
	}
	session.Exec(statement, arguments...)
	if r.activeStates != stored.activeStates {
		r.indexStates(session, strings.Fields(stored.activeStates), strings.Fields(r.activeStates))
	}
}

// indexStates changes the instance's rows in ordain_active_states.
func (k instanceKey) indexStates(session Session, before, after []string) {
	exited := slices.DeleteFunc(slices.Clone(before), func(state string) bool { return slices.Contains(after, state) })
	for _, state := range after {
		switch {
		case slices.Contains(before, state):
		case len(exited) > 0:
			session.Exec(`UPDATE ordain_active_states SET state = $4 WHERE machine = $1 AND state = $2 AND id = $3`, k.machine, exited[0], k.id, state)
			exited = exited[1:]
		default:
			session.Exec(`INSERT INTO ordain_active_states (machine, state, id) VALUES ($1, $2, $3)`, k.machine, state, k.id)
		}
	}
	for _, state := range exited {
		session.Exec(`DELETE FROM ordain_active_states WHERE machine = $1 AND state = $2 AND id = $3`, k.machine, state, k.id)
	}
}

func (r *instanceRow) exists() bool { return r.token != "" }

func (r *instanceRow) getData() durable.InstanceData {
	return durable.InstanceData{
		Version: r.version, State: r.state, ActiveStates: strings.Fields(r.activeStates),
		Deadline: fromTimestamp(r.deadline), Ended: r.isEnded, Snapshot: []byte(r.snapshot),
	}
}

func (r *instanceRow) setData(data *durable.InstanceData) {
	r.version, r.state, r.activeStates = data.Version, data.State, strings.Join(data.ActiveStates, " ")
	r.deadline, r.isEnded, r.snapshot = toTimestamp(data.Deadline), data.Ended, string(data.Snapshot)
}
