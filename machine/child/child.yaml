machine: child
doc: >
  One child process, from its spawn to the publication of its exit, with a staged
  shutdown. An instance is one generation, so nothing from an earlier process can reach it.

enums:
  outcome:
    doc: >
      How the process ended. It exited with 0 (clean) or in some other way (crashed) by
      itself, or after a signal from the host (terminated); or it was still running after SIGKILL and the reap timeout (unreaped).
    values: [clean, crashed, terminated, unreaped]
  stage:
    doc: The shutdown mode that has been requested.
    values: [run, graceful, immediate]

params:
  probed: {type: bool, doc: Whether the process must pass a readiness probe.}

vars:
  code: {type: int, check: -1..1, doc: "The exit code, or -1 if there is none."}
  verdict: outcome
  wanted: stage

timers:
  ready-timeout: {default: 30s, doc: How long the readiness probe may take.}
  close-grace: {default: 5s, doc: How long the process gets to exit once its stdin is closed.}
  term-grace: {default: 2s, doc: How long the leader and its descendants get to exit after SIGTERM.}
  reap-timeout: {default: 5s, doc: "How long to wait after SIGKILL, which cannot end a process stuck in the kernel."}
  flush-timeout: {default: 1s, doc: How long descendants may keep stdout or stderr open after the leader's exit.}
  drain-timeout: {default: 1s, doc: How long to wait after the last SIGKILL for stderr to end and the descendants to exit.}

events:
  close: {doc: Requests a graceful shutdown.}
  abort: {doc: Requests an immediate SIGKILL to the leader and its descendants.}
  spawned: {arrives: starting, fair: true}
  spawn-failed: {arrives: starting}
  stderr-eof: {arrives: stderr-open}
  exit:
    doc: "The leader has exited. It is not yet reaped, so its pid, which names the group, cannot be reused."
    arrives: alive
    with:
      code: {type: int, check: -1..1}
      survivors: {type: bool, default: false, doc: A descendant is still running.}
      output-held: {type: bool, default: false, doc: Another process still has stdout or stderr open.}

tasks:
  probe: {doc: Runs the readiness probe.}
  wait-for-descendants: {doc: Returns when no descendant is running.}
  wait-for-output: {doc: Returns when no other process has stdout or stderr open.}

actions:
  spawn:
  report-spawn-failure:
  report-ready:
  report-stall: {doc: The readiness timeout has expired.}
  report-probe-failure: {with: {cause: error}}
  close-stdin:
  spool-stdout: {doc: "Reads stdout into memory, so that no writer is blocked on a full pipe."}
  term-group: {doc: Sends SIGTERM to the leader and its descendants.}
  kill-group: {doc: Sends SIGKILL to the leader and its descendants.}
  reap: {doc: Reaps the leader. From then on its pid can be reused.}
  warn-flush:
  warn-drain:
  warn-survivors: {doc: A descendant is still running after SIGKILL.}
  close-stderr:
  publish: {with: {code: int, verdict: outcome, drained: bool}}

on:
  close: [{if: wanted == run, do: wanted = graceful}, ignore]
  abort: {do: wanted = immediate}

initial: starting
states:
  starting:
    entry: spawn
    on:
      spawn-failed: {do: report-spawn-failure, to: fatal}
      spawned: [{if: probed, to: warming-up}, serving]

  started:
    parallel: true
    states:
      lifecycle:
        initial: running
        states:
          running:
            initial: serving
            always:
              - {if: wanted == immediate and not killing, to: killing}
              - {if: wanted == graceful and (warming-up or serving), to: closing}
            on:
              exit:
                - {if: event.code == 0 and event.output-held, to: flushing}
                - {if: event.code == 0, to: exited-draining}
                - {if: event.output-held, do: verdict = crashed, to: flushing}
                - {do: verdict = crashed, to: exited-draining}
            states:
              warming-up:
                invoke: probe
                on:
                  probe-succeeded: serving
                  probe-failed: {do: report-probe-failure(event.error), to: killing}
                after:
                  ready-timeout: {do: report-stall, to: killing}
              serving:
                entry: report-ready
              closing:
                entry: close-stdin; spool-stdout
                after: {close-grace: terminating}
              terminating:
                doc: >
                  A wrapper such as sh or npx exits on SIGTERM before its server does. So the
                  grace lasts until every descendant has exited and stderr is at EOF.
                entry: term-group
                on:
                  exit: {do: verdict = terminated}
                always:
                  - {if: tree-exited and stderr-closed or not alive and wanted == immediate, to: exited-draining}
                after:
                  term-grace: [{if: alive, to: killing}, exited-draining]
              killing:
                entry: kill-group; spool-stdout
                on:
                  exit: {do: verdict = terminated, to: exited-draining}
                after:
                  reap-timeout:
                    do: close-stderr; code = -1; verdict = unreaped; publish(code, verdict, false)
                    to: published

          flushing:
            doc: >
              The leader has exited by itself. A descendant that holds its output, such as the tee of
              a process substitution, gets time to write the rest.
            entry: spool-stdout
            invoke: wait-for-output
            always: {if: wanted == immediate, to: exited-draining}
            on:
              wait-for-output-succeeded: exited-draining
              wait-for-output-failed: ignore
            after:
              flush-timeout:
                - {if: descendants-alive or stderr-closed, do: warn-flush, to: exited-draining}
                - doc: No process that SIGKILL would reach holds stderr, so a second wait would gain nothing.
                  do: kill-group; reap; warn-drain; close-stderr; publish(code, verdict, false)
                  to: published

          exited-draining:
            doc: The leader has exited. Its remaining descendants are killed, and stderr is read to EOF.
            entry: kill-group; reap
            always:
              - {if: tree-exited and stderr-closed, do: "publish(code, verdict, true)", to: published}
            after:
              drain-timeout:
                - {if: stderr-open, do: "warn-drain; close-stderr; publish(code, verdict, false)", to: published}
                - {do: "warn-survivors; publish(code, verdict, true)", to: published}

      tree:
        initial: alive
        states:
          alive:
            doc: The group's leader has not exited.
            on:
              exit:
                - {if: event.survivors, do: code = event.code, to: descendants-alive}
                - {do: code = event.code, to: tree-exited}
          descendants-alive:
            invoke: wait-for-descendants
            on:
              wait-for-descendants-succeeded: tree-exited
              wait-for-descendants-failed: ignore
          tree-exited: {final: true}

      stderr:
        initial: stderr-open
        states:
          stderr-open:
            on: {stderr-eof: stderr-closed}
          stderr-closed: {final: true}

  published: {final: true}
  fatal: {final: true, doc: No process was started.}

properties:
  no drain warning while running: never warn-drain while running
  a drain warning follows the exit: exit before warn-drain
  stderr is drained before the exit is published: stderr-eof or warn-drain or reap-timeout before publish
  a drain is reported as complete only if it was: stderr-eof before publish while publish.drained
  a blocked drain causes a warning: drain-timeout while stderr-open leads to warn-drain
  exit handling is bounded: exit while not terminating leads to publish within flush-timeout + drain-timeout
  closing is bounded: close while running leads to publish within close-grace + term-grace + reap-timeout + flush-timeout + drain-timeout
  aborting is bounded: abort while running leads to publish within reap-timeout + drain-timeout
  the wait for readiness is bounded: enter warming-up while wanted == run leads to report-ready or report-stall or report-probe-failure or close or abort or exit within ready-timeout
  an exit is published once: publish at most once
  the exit code is kept: exit while exit.code == 1 leads to publish while publish.code == 1
  a clean exit is reported as one: exit while exit.code == 0 and not (terminating or killing) leads to publish while publish.verdict == clean
  a crash is reported as one: exit while exit.code != 0 and not (terminating or killing) leads to publish while publish.verdict == crashed
  an exit after a signal is not a crash: never publish while publish.verdict == crashed after term-group or kill-group while alive
  stdin is closed before SIGTERM: close-stdin before term-group
  stderr stays open while the process may write: exit or reap-timeout before close-stderr
  the group is killed before its leader is reaped: kill-group before reap
  no signal goes to a pid that may be reused: never term-group or kill-group after reap
  the leader is reaped only after its exit: never reap while alive
  no zombie is left: exit leads to reap
  an exit after a signal is reported as terminated: exit while terminating or killing leads to publish while publish.verdict == terminated
  the reap timeout follows SIGKILL: kill-group before reap-timeout
  the reap timeout is reported as unreaped: reap-timeout leads to publish while publish.verdict == unreaped
  stderr is closed after a timeout: warn-drain or reap-timeout leads to close-stderr
  a started process ends only with a published exit: spawn-failed or publish before enter published or enter fatal
  only a failed spawn is fatal: never enter fatal after spawned
  a failed spawn is reported: spawn-failed leads to report-spawn-failure
  a process that is not ready is killed: probe-failed or ready-timeout leads to kill-group
  a process that is not ready gets no grace: never close-stdin after probe-failed or ready-timeout
  a process without a probe serves at once: spawned while not probed leads to report-ready
  a probed process serves only once it is ready: probe-succeeded before report-ready while probed
  shutdown requires a request: close or abort or report-stall or probe-failed before close-stdin or kill-group while alive
  a process that holds the output gets the flush timeout: exit while exit.output-held and not (terminating or killing) leads to enter flushing
  the flush timeout ends early only on release or abort: flush-timeout or wait-for-output-succeeded or abort before leave flushing
  stdout is spooled during a shutdown: close-stdin leads to spool-stdout
  stdout is spooled while descendants flush: spool-stdout before flush-timeout
  truncated output causes a warning: flush-timeout leads to warn-flush or warn-drain
  the flush timeout runs only while output is open: exit while exit.output-held before enter flushing
  an abort skips the flush timeout: always not (flushing and wanted == immediate)
  descendants get the whole SIGTERM grace: term-grace before leave terminating while descendants-alive and wanted != immediate
  surviving descendants are awaited: exit while exit.survivors leads to enter descendants-alive
  descendants are killed before the exit is published: kill-group before publish
  the exit is published after the descendants exit: warn-survivors or warn-drain or reap-timeout before publish while descendants-alive
  a failure after a signal is not reported as a probe failure: never report-probe-failure after term-group or kill-group while alive
  a failed probe ends the wait for readiness: never report-stall after report-probe-failure
  a signalled process gets no flush timeout: never enter flushing after term-group or kill-group
  released output ends the flush timeout: never flush-timeout after wait-for-output-succeeded
  a survivor warning means that a descendant is running: never warn-survivors after wait-for-descendants-succeeded
  a complete drain causes no drain warning: never warn-drain after stderr-eof
