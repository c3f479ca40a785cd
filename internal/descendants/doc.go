// Package descendants finds and signals the descendants of a child process,
// including those that have left its process group or session and been orphaned.
//
// Linux keeps no record of an orphan's ancestry, and only a subreaper or a cgroup
// would preserve it. A library can impose neither on its host. So the child gets a
// marker that fork, exec, setsid and env -i all preserve: a random soft value for a
// resource limit that has no effect. On macOS only the process group is tracked.
package descendants

import "sync/atomic"

// EnvironmentVariable carries the marker until the child's resource limit is set. It
// identifies a daemon in a host whose provisional marker may be shared.
const EnvironmentVariable = "ORDAIN_TREE"

// A Scope selects the descendants that a Tracker covers.
type Scope int

// The scopes, from widest to narrowest.
const (
	ScopeAll Scope = iota
	ScopeSession
	ScopeGroup
)

// A Descendant is a running process.
type Descendant struct {
	PID int
	// Command is its command line on Linux, and its program's name on macOS.
	Command string
}

// Config configures a Tracker.
type Config struct {
	Scope Scope
	// Watchdog starts a process that kills the descendants in ScopeAll if the host dies.
	Watchdog bool
}

var isExclusive atomic.Bool

// DeclareExclusive states that this program creates processes only through Start.
// A child is then marked from its first instruction, and does not get
// EnvironmentVariable. Only a main package can know this: a process that is
// created in any other way during Start would be taken for a descendant.
func DeclareExclusive() { isExclusive.Store(true) }
