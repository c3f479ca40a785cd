package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ordain-go/ordain/machine"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

// A List is one page of instances: the response to `?format=json`.
type List struct {
	Time time.Time `json:"time"`
	// Counts covers every live instance, whatever the filter.
	Counts []Count `json:"counts"`
	// SlowCounts and FailedCounts have, by machine name and whatever the filter, the number
	// of instances that a slow hook is blocking and of retained instances that have failed.
	SlowCounts   map[string]int `json:"slow,omitempty"`
	FailedCounts map[string]int `json:"failed,omitempty"`
	// Total is the number of instances that match the filter, on all pages.
	Total int `json:"total"`
	// Instances has the live ones, longest in their state first, and then the ended ones, latest first.
	Instances []Entry `json:"instances"`
	// Next is the relative URL of the next page, if there is one.
	Next string `json:"next,omitzero"`
}

// A Count is the number of live instances in a leaf state.
type Count struct {
	Machine string `json:"machine"`
	State   string `json:"state"`
	Count   int    `json:"count"`
	// Since is when the earliest of them entered it.
	Since time.Time `json:"since"`
}

// An Entry is an instance in a [List].
type Entry struct {
	// Key identifies the instance in its registry. An ID need not be unique.
	Key uint64 `json:"key"`
	machine.Summary
}

func (e *Entry) hasSlowHook() bool { return e.Hook != nil && e.Hook.IsSlow }

// A position orders the entries of a list. As a cursor, it stays valid while instances come and go.
type position struct {
	group int   // 0 if live, 1 if ended
	rank  int64 // from a time
	key   uint64
}

const positionFormat = "%d.%d.%d"

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.group, other.group), cmp.Compare(p.rank, other.rank), cmp.Compare(p.key, other.key))
}

// A filter selects a page of instances. An empty field selects all.
type filter struct {
	Machine, State, ID, Status string
	IsSlow                     bool
	after                      position
	pageSize                   int
}

var statusFilters = []string{
	"live", "ended", string(machine.StatusRunning), string(machine.StatusStopping),
	string(machine.StatusFinished), string(machine.StatusStopped), string(machine.StatusFailed), string(machine.StatusDropped),
}

func parseFilter(query url.Values) (f filter, err error) {
	f = filter{
		Machine: query.Get("machine"), State: query.Get("state"), ID: query.Get("id"), Status: query.Get("status"),
		after: position{group: -1}, pageSize: defaultPageSize,
	}
	if f.Status != "" && !slices.Contains(statusFilters, f.Status) {
		return f, newParameterError(query, "status", "one of "+strings.Join(statusFilters, ", "))
	}
	if f.IsSlow, err = strconv.ParseBool(cmp.Or(query.Get("slow"), "false")); err != nil {
		return f, newParameterError(query, "slow", "true or false")
	}
	if text := query.Get("limit"); text != "" {
		if f.pageSize, err = strconv.Atoi(text); err != nil || f.pageSize < 1 || f.pageSize > maxPageSize {
			return f, newParameterError(query, "limit", fmt.Sprintf("an integer in 1..%d", maxPageSize))
		}
	}
	if text := query.Get("after"); text != "" {
		if _, err := fmt.Sscanf(text+"\n", positionFormat+"\n", &f.after.group, &f.after.rank, &f.after.key); err != nil {
			return f, newParameterError(query, "after", "the cursor from the link to the next page")
		}
	}
	return f, nil
}

func (f *filter) matchesEntry(e *Entry) bool {
	phase := "live"
	if e.Status.HasEnded() {
		phase = "ended"
	}
	return (f.Machine == "" || f.Machine == e.Machine) &&
		(f.State == "" || f.State == e.State || slices.ContainsFunc(e.Leaves, f.matchesLeaf)) &&
		(f.Status == "" || f.Status == phase || f.Status == string(e.Status)) &&
		(!f.IsSlow || e.hasSlowHook()) &&
		strings.Contains(e.ID, f.ID)
}

func (f *filter) matchesLeaf(leaf machine.Leaf) bool { return leaf.Name == f.State }

// getPosition ranks a live instance by the leaf that the filter names or, without one, by its oldest leaf.
func (f *filter) getPosition(e *Entry) position {
	if e.Status.HasEnded() {
		return position{1, -e.EndTime.UnixNano(), e.Key}
	}
	var since time.Time
	for _, leaf := range e.Leaves {
		if f.matchesLeaf(leaf) {
			return position{0, leaf.Since.UnixNano(), e.Key}
		}
		if since.IsZero() || leaf.Since.Before(since) {
			since = leaf.Since
		}
	}
	return position{0, since.UnixNano(), e.Key}
}

type stateKey struct{ machine, state string }

// stateCounts counts live instances by leaf.
type stateCounts map[stateKey]Count

func (counts stateCounts) addEntry(e *Entry) {
	for _, leaf := range e.Leaves {
		key := stateKey{e.Machine, leaf.Name}
		count, found := counts[key]
		if !found || leaf.Since.Before(count.Since) {
			count.Machine, count.State, count.Since = e.Machine, leaf.Name, leaf.Since
		}
		count.Count++
		counts[key] = count
	}
}

// A page retains the first entries of those that it is given, in memory proportional to its size.
type page struct {
	size    int
	entries []positionedEntry
	// hasMore is set once an entry has been discarded. entries[:size] is then sorted.
	hasMore bool
}

type positionedEntry struct {
	position position
	entry    Entry
}

func (p *page) addEntry(at position, e *Entry) {
	if p.hasMore && at.compare(p.entries[p.size-1].position) > 0 {
		return
	}
	if p.entries = append(p.entries, positionedEntry{at, *e}); len(p.entries) == 2*p.size {
		p.sortAndTruncate()
	}
}

func (p *page) sortAndTruncate() {
	slices.SortFunc(p.entries, func(a, b positionedEntry) int { return a.position.compare(b.position) })
	if len(p.entries) > p.size {
		p.entries, p.hasMore = p.entries[:p.size], true
	}
}

// buildList returns the page that f selects. query is that of the request, for the link to the next page.
func (r *Registry) buildList(f filter, query url.Values) List {
	list := List{SlowCounts: map[string]int{}, FailedCounts: map[string]int{}}
	counts, selected := stateCounts{}, page{size: f.pageSize}
	for e := range r.iterateEntries {
		if !e.Status.HasEnded() {
			counts.addEntry(&e)
		}
		if e.hasSlowHook() {
			list.SlowCounts[e.Machine]++
		}
		if e.Status == machine.StatusFailed {
			list.FailedCounts[e.Machine]++
		}
		if f.matchesEntry(&e) {
			list.Total++
			if at := f.getPosition(&e); at.compare(f.after) > 0 {
				selected.addEntry(at, &e)
			}
		}
	}
	selected.sortAndTruncate()
	for _, item := range selected.entries {
		list.Instances = append(list.Instances, item.entry)
	}
	if selected.hasMore {
		last, next := selected.entries[f.pageSize-1].position, maps.Clone(query)
		next.Set("after", fmt.Sprintf(positionFormat, last.group, last.rank, last.key))
		list.Next = "?" + next.Encode()
	}
	list.Counts = slices.SortedFunc(maps.Values(counts), func(a, b Count) int {
		return cmp.Or(cmp.Compare(a.Machine, b.Machine), cmp.Compare(a.State, b.State))
	})
	list.Time = time.Now().UTC()
	return list
}
