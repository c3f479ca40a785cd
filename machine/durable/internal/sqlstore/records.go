package sqlstore

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
)

// ListMachines implements [durable.Backend].
func (b *Backend) ListMachines(ctx context.Context) (names []string, err error) {
	for last := ""; ; last = names[len(names)-1] {
		count := len(names)
		err := b.read(ctx, func(session Session) {
			session.Query(appendTo(&names), `SELECT machine FROM ordain_instances WHERE machine > $1 ORDER BY machine LIMIT 1`, last)
		})
		if err != nil || len(names) == count {
			return names, err
		}
	}
}

// loadRecords returns those of the instances that exist.
func (b *Backend) loadRecords(ctx context.Context, machine string, ids []string) ([]durable.Record, error) {
	rows, failures := make([]instanceRow, len(ids)), make([][]durable.Failure, len(ids))
	err := b.read(ctx, func(session Session) {
		for i, id := range ids {
			session.Query(scanInto(rows[i].listDestinations()...), selectInstance, machine, id)
			session.Query(func(row Row) error {
				failures[i] = append(failures[i], durable.Failure{})
				failure := &failures[i][len(failures[i])-1]
				return row.Scan((*string)(&failure.Kind), &failure.Name, &failure.Error, &failure.AttemptCount)
			}, `SELECT kind, name, error, attempt_count FROM ordain_jobs WHERE machine = $1 AND id = $2 AND error <> ''`, machine, id)
		}
	})
	if err != nil {
		return nil, err
	}
	var records []durable.Record
	for i, r := range rows {
		if r.failure != "" {
			failures[i] = append(failures[i], durable.Failure{Kind: durable.StepFailure, Error: r.failure, AttemptCount: int(r.attemptCount)})
		}
		if r.exists() {
			records = append(records, durable.Record{
				Machine: machine, ID: r.id, InstanceData: r.getData(), CreatedAt: fromTimestamp(r.createdAt), UpdatedAt: fromTimestamp(r.updatedAt),
				PendingActionCount: int(r.actionCount - r.completedCount), Failures: failures[i],
			})
		}
	}
	return records, nil
}

// GetRecord implements [durable.Backend].
func (b *Backend) GetRecord(ctx context.Context, machine, id string) (durable.Record, error) {
	records, err := b.loadRecords(ctx, machine, []string{id})
	switch {
	case err != nil:
		return durable.Record{}, err
	case len(records) == 0:
		return durable.Record{}, durable.ErrNotFound
	}
	return records[0], nil
}

// ListRecords implements [durable.Backend]. The instances are in the order of their IDs' bytes.
func (b *Backend) ListRecords(ctx context.Context, query durable.Query) (listing durable.Listing, err error) {
	size := query.GetSize()
	var ids []string
	if err := b.read(ctx, func(session Session) {
		selectIDs := func(table, condition string, arguments ...any) {
			session.Query(appendTo(&ids), `SELECT DISTINCT id FROM `+table+` WHERE machine = $1 AND id > $2`+condition+` ORDER BY id LIMIT $3`,
				append([]any{query.Machine, query.Cursor, size + 1}, arguments...)...)
		}
		switch {
		case query.IsFailing:
			selectIDs("ordain_instances", ` AND error <> ''`)
			selectIDs("ordain_jobs", ` AND error <> ''`)
		case len(query.States) > 0:
			for _, state := range query.States {
				selectIDs("ordain_active_states", ` AND state = $4`, state)
			}
		default:
			selectIDs("ordain_instances", "")
		}
	}); err != nil {
		return listing, err
	}
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) > size {
		ids, listing.NextCursor = ids[:size], ids[size-1]
	}
	listing.Records, err = b.loadRecords(ctx, query.Machine, ids)
	listing.Records = slices.DeleteFunc(listing.Records, func(record durable.Record) bool { return !query.Matches(&record) })
	return listing, err
}

// PurgeEnded implements [durable.Backend].
func (b *Backend) PurgeEnded(ctx context.Context, machine string, before time.Time) (total int, err error) {
	for count := maxBatchSize; count == maxBatchSize; total += count {
		if err := b.checkOpen(); err != nil {
			return total, err
		}
		if err := b.database.Write(ctx, func(session Session) error {
			work := batch{session: session}
			session.Query(work.scanEntry, selectInstances+`WHERE machine = $1 AND finished_at > 0 AND finished_at < $2 ORDER BY finished_at LIMIT $3`+
				b.dialect.LockRows+b.dialect.SkipLocked, machine, toTimestamp(before), maxBatchSize)
			err := session.Flush()
			for _, e := range work.entries {
				e.indexStates(session, strings.Fields(e.activeStates), nil)
				for _, table := range []string{"ordain_history", "ordain_requests", "ordain_jobs", "ordain_instances"} {
					session.Exec(`DELETE FROM `+table+` WHERE machine = $1 AND id = $2`, machine, e.id)
				}
			}
			count = len(work.entries)
			return err
		}); err != nil {
			return total, err
		}
	}
	return total, nil
}
