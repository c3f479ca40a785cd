package descendants

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// markerLimits are the resource limits that can hold a marker, with their labels in
// /proc/PID/limits. Linux does not enforce the first two, and a marker in the third
// is over 100,000 years. A host that is itself marked uses the next one, so that its
// descendants keep the outer marker too.
var markerLimits = []struct {
	resource int
	label    string
}{
	{unix.RLIMIT_LOCKS, "Max file locks"},
	{unix.RLIMIT_RSS, "Max resident set"},
	{unix.RLIMIT_RTTIME, "Max realtime timeout"},
}

// A marker is a soft resource limit that only one child and its descendants have.
type marker struct {
	limitIndex int // in markerLimits
	value      uint64
	// hostValue is the soft limit that the child inherits, which may be a provisional marker.
	hostValue uint64
}

// markerBit is the highest bit of each marker value. The 62 bits below it are random.
const markerBit = 1 << 62

func newMarkerValue() uint64 { return markerBit + rand.Uint64N(markerBit) }

func isMarkerValue(value uint64) bool { return value/markerBit == 1 }

// newMarker selects the first limit that is unlimited in the host, or else the last
// that holds a marker. If the administrator has set all of them, it selects the first,
// which marks no process unless its hard limit is unlimited.
func newMarker() marker {
	m := marker{value: newMarkerValue()}
	for index, candidate := range markerLimits {
		var limit unix.Rlimit
		if unix.Getrlimit(candidate.resource, &limit) != nil {
			continue
		}
		if index == 0 || limit.Cur >= markerBit {
			m.limitIndex, m.hostValue = index, limit.Cur
		}
		if limit.Cur == unix.RLIM_INFINITY {
			break
		}
	}
	return m
}

const markerFormat = "%d:%d:%d"

func (m marker) String() string { return fmt.Sprintf(markerFormat, m.limitIndex, m.value, m.hostValue) }

func parseMarker(text string) (m marker, err error) {
	_, err = fmt.Sscanf(text, markerFormat, &m.limitIndex, &m.value, &m.hostValue)
	if err != nil || m.limitIndex < 0 || m.limitIndex >= len(markerLimits) || !isMarkerValue(m.value) {
		return marker{}, fmt.Errorf("argument %q is not a process marker", text)
	}
	return m, nil
}

func (m marker) formatEnvironmentEntry() string { return EnvironmentVariable + "=" + m.String() }

// mark sets the marker on pid, unless that process has changed the limit itself.
func (m marker) mark(pid int) (ok bool) { return m.replaceLimit(pid, m.hostValue, m.value) }

func (m marker) unmark(pid int) { m.replaceLimit(pid, m.value, m.hostValue) }

func (m marker) replaceLimit(pid int, oldValue, newValue uint64) (ok bool) {
	resource := markerLimits[m.limitIndex].resource
	var limit unix.Rlimit
	// To prlimit(2), pid 0 is the caller.
	return pid > 0 && unix.Prlimit(pid, resource, nil, &limit) == nil && limit.Cur == oldValue &&
		unix.Prlimit(pid, resource, &unix.Rlimit{Cur: newValue, Max: limit.Max}, nil) == nil
}

// readLimit returns pid's soft value of the marker's limit. It fails if the host cannot signal pid.
func (m marker) readLimit(pid int) (value uint64, ok bool) {
	var limit unix.Rlimit
	err := unix.Prlimit(pid, markerLimits[m.limitIndex].resource, nil, &limit)
	if err == nil || !canSignal(pid) {
		return limit.Cur, err == nil
	}
	// Root in a container may signal another user's process, but lacks CAP_SYS_RESOURCE for prlimit.
	text, err := os.ReadFile(formatProcPath(pid, "limits"))
	_, row, found := strings.Cut(string(text), markerLimits[m.limitIndex].label)
	softLimit, _, _ := strings.Cut(strings.TrimSpace(row), " ")
	if softLimit == "unlimited" {
		return unix.RLIM_INFINITY, true
	}
	value, parseErr := strconv.ParseUint(softLimit, 10, 64)
	return value, err == nil && found && parseErr == nil
}

func canSignal(pid int) bool { return unix.Kill(pid, 0) == nil }
