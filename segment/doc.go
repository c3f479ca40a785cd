// Package segment tracks each top-level command of a Bash script: when it runs,
// what it prints and its exit status.
//
// The script `cd x && make; make test` has three segments, which [Split] finds.
// Tracking does not change a script's behaviour. One that cannot be tracked safely runs
// untracked, exactly once, and its report says why; [ExplainCommand] gives the reason in advance.
//
// # If you start Bash
//
// Call [Run] instead of cmd.Run:
//
//	report, err := segment.Run(exec.Command("bash", "-c", script), nil)
//
// # If another program starts Bash
//
// [Listen] starts a router. Add [Router.Env] to the program's environment, and the
// router passes each script that it runs to your handler as a [Call], which you may accept.
// The shell starts a helper for this: `ordain hook`, or a program of yours that
// calls [Helper]. A script continues if the router or the helper exits.
//
// # Reports
//
// In both cases each [Message] is delivered as it occurs: [Hello], then [Begin], any
// [Output] and [End] for each segment that runs, then [Done]. After [MaxOutput]
// bytes comes [Lossy], and only statuses follow. A [Report] accumulates the
// messages, and [Report.Summary] formats it as a table.
//
// [Rewrite], [Tracker] and [Hook] return the underlying Bash source, for a
// host that manages the processes and pipes itself.
package segment
