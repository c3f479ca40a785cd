// Package bashtool lets a model run Bash scripts, on Unix. A [Session] has per-call
// timeouts and background jobs, and [New] returns a single tool with neither.
//
// The scripts have all the privileges of this program, and there is no sandbox.
// An agent gets the tools only if you put them in its Tools.
package bashtool
