// Package transport runs child processes over stdio, and loses no output, leaks
// no process and never hangs on close.
//
// [Spawn] starts one as a [Process], whose Read and Write are its stdout and
// stdin. [Process.Lines] frames those for JSON-RPC peers, and a [Supervisor]
// restarts a process that crashes. [ParseConfig] reads a launch command.
//
// When the child exits, its descendants are killed: on Linux all of them, unless
// [WithDaemonsKept] is set; on macOS its process group; on Windows its job. Every
// decision is made by the proved machines in machine/child, machine/supervisor and
// machine/relay. This package posts their events and runs their actions.
package transport
