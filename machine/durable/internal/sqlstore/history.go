package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/machine/durable"
)

// maxRecentLength is the most bytes of trace that an instance's row holds. Until they move to
// ordain_history as one chunk, a step writes no page of that table.
const maxRecentLength = 512

// appendHistory adds the lines of a change, which has yet to set the entry's version.
func (b *batch) appendHistory(e *entry, change *durable.Change) {
	writeChunk := func(version string) {
		e.chunkCount++
		b.session.Exec(`INSERT INTO ordain_history (machine, id, number, version, lines) VALUES ($1, $2, $3, $4, $5)`, e.machine, e.id, e.chunkCount, version, e.recentLines)
		e.recentLines = ""
	}
	if e.recentLines != "" && e.version != change.Data.Version {
		writeChunk(e.version)
	}
	for _, line := range change.Lines {
		if e.recentLines += string(line) + "\n"; len(e.recentLines) > maxRecentLength {
			writeChunk(change.Data.Version)
		}
	}
}

// WriteTrace implements [durable.Backend]. It reads in pages, so that a slow writer holds no transaction open.
func (b *Backend) WriteTrace(ctx context.Context, w io.Writer, machine, id, version string) error {
	const pageSize = 1000
	var instance instanceRow
	if err := b.read(ctx, func(session Session) {
		session.Query(scanInto(instance.listDestinations()...), selectInstance, machine, id)
	}); err != nil {
		return err
	}
	if !instance.exists() {
		return durable.ErrNotFound
	}
	version = cmp.Or(version, instance.version)
	var versions []string
	var page []byte
	addChunk := func(chunkVersion, lines string) {
		if !slices.Contains(versions, chunkVersion) {
			versions = append(versions, chunkVersion)
		}
		if chunkVersion == version {
			page = append(page, lines...)
		}
	}
	for first := int64(1); first <= instance.chunkCount; first, page = first+pageSize, page[:0] {
		remainingCount := min(pageSize, instance.chunkCount-first+1)
		if err := b.read(ctx, func(session Session) {
			session.Query(func(row Row) error {
				var chunkVersion, lines string
				err := row.Scan(&chunkVersion, &lines)
				remainingCount--
				addChunk(chunkVersion, lines)
				return err
			}, `SELECT version, lines FROM ordain_history WHERE machine = $1 AND id = $2 AND number >= $3 AND number < $4 ORDER BY number`,
				machine, id, first, first+remainingCount)
		}); err != nil {
			return err
		}
		if remainingCount > 0 {
			return fmt.Errorf("%w: it was purged while its trace was being written", durable.ErrNotFound)
		}
		if _, err := w.Write(page); err != nil {
			return err
		}
	}
	if addChunk(instance.version, instance.recentLines); !slices.Contains(versions, version) {
		return fmt.Errorf("the instance has no steps of version %.80q; its versions are %s", version, strings.Join(versions, ", "))
	}
	_, err := w.Write(page)
	return err
}
