machine: child
doc: >
  One child process, from its spawn to the publication of its exit, with a staged
  shutdown. An instance is one generation, so nothing from an earlier process can reach it.

enums:
  outcome:
    doc: >
      How the process ended. It exited with 0 (clean) or in some other way (crashed) by
      itself, or after we signalled it (terminated); or it outlasted SIGKILL (unreaped).
    values: [clean, crashed, terminated, unreaped]
  stage:
    doc: How far shutdown has been asked to go.
    values: [run, graceful, immediate]

params:
  probed: {type: bool, doc: Whether the process must pass a readiness probe.}

vars:
  code: {type: int, check: -1..1, doc: "The exit code, or -1 if there is none."}
  verdict: outcome
  wanted: stage
  alive: {type: bool, doc: The group's leader has been spawned and has not exited.}
  stderr-open: bool
  signalled: bool

timers:
  ready-timeout: {default: 30s, doc: How long the readiness probe may take.}
  close-grace: {default: 5s, doc: How long the process gets to exit once its stdin is closed.}
  term-grace: {default: 2s, doc: How long the group gets to exit after SIGTERM.}
  reap-timeout: {default: 5s, doc: "How long to wait after SIGKILL, which cannot end a process stuck in the kernel."}
  drain-timeout: {default: 1s, doc: How long stderr may stay open after the exit.}

events:
  close: {doc: Asks for a graceful finish.}
  abort: {doc: Asks for the group to be killed at once.}
  ready: {doc: The readiness probe has passed.}
  spawned: {arrives: starting, fair: true}
  spawn-failed: {arrives: starting}
  stderr-eof: {arrives: stderr-open}
  exit:
    doc: "The leader has exited. It is not yet reaped, so its pid, which names the group, cannot be reused."
    arrives: running and alive
    with:
      code: {type: int, check: -1..1}

actions:
  spawn:
  probe: {doc: "Starts the readiness probe, which posts ready or abort."}
  report-ready:
  report-stall: {doc: The probe has run out of time.}
  close-stdin:
  term-group:
  kill-group:
  reap: {doc: Collects the dead leader. From then on its pid may be someone else's.}
  warn-drain:
  close-stderr:
  publish: {with: {code: int, verdict: outcome, drained: bool}}

on:
  close: [{if: wanted == run, do: wanted = graceful}, ignore]
  abort: {do: wanted = immediate}
  stderr-eof: {do: stderr-open = false}

initial: starting
states:
  starting:
    entry: spawn
    on:
      spawn-failed: fatal
      spawned:
        - {if: probed, do: alive = true; stderr-open = true; probe, to: warming-up}
        - {do: alive = true; stderr-open = true, to: serving}

  running:
    initial: serving
    always:
      - {if: wanted == immediate and not killing, to: killing}
      - {if: wanted == graceful and (warming-up or serving), to: closing}
    on:
      exit:
        - {if: signalled, do: alive = false; code = event.code; verdict = terminated, to: exited-draining}
        - {if: event.code == 0, do: alive = false, to: exited-draining}
        - {do: alive = false; code = event.code; verdict = crashed, to: exited-draining}
    states:
      warming-up:
        on: {ready: serving}
        after:
          ready-timeout: {do: report-stall, to: killing}
      serving:
        entry: report-ready
      closing:
        entry: close-stdin
        after: {close-grace: terminating}
      terminating:
        doc: >
          A wrapper such as sh or npx dies of SIGTERM before the server behind it does. So the
          grace lasts until the whole group has let go of stderr.
        entry: signalled = true; term-group
        on:
          exit: {do: alive = false; code = event.code; verdict = terminated}
        always:
          - {if: not alive and (not stderr-open or wanted == immediate), to: exited-draining}
        after:
          term-grace: [{if: alive, to: killing}, exited-draining]
      killing:
        entry: signalled = true; kill-group
        after:
          reap-timeout:
            do: close-stderr; stderr-open = false; code = -1; verdict = unreaped; publish(code, verdict, false)
            to: published

  exited-draining:
    doc: The leader is gone. What is left of its group is killed, and stderr is read to its end.
    entry: kill-group; reap
    always:
      - {if: not stderr-open, do: "publish(code, verdict, true)", to: published}
    after:
      drain-timeout:
        do: warn-drain; close-stderr; stderr-open = false; publish(code, verdict, false)
        to: published

  published: {final: true}
  fatal: {final: true, doc: No process was started.}

properties:
  no drain warning while running: never warn-drain while running
  a drain warning follows the exit: exit before warn-drain
  stderr is drained before the exit is published: stderr-eof or drain-timeout or reap-timeout before publish
  a drain is reported as complete only if it was: stderr-eof before publish while publish.drained
  a blocked drain is warned of: drain-timeout leads to warn-drain
  exit handling is bounded: exit while not terminating leads to publish within drain-timeout
  closing is bounded: close while running leads to publish within close-grace + term-grace + reap-timeout + drain-timeout
  aborting is bounded: abort while running leads to publish within reap-timeout + drain-timeout
  the wait for readiness is bounded: probe while wanted == run leads to report-ready or report-stall or close or abort or exit within ready-timeout
  an exit is published once: publish at most once
  the exit code is kept: exit while exit.code == 1 leads to publish while publish.code == 1
  a clean exit is reported as one: exit while exit.code == 0 and not signalled leads to publish while publish.verdict == clean
  a crash is reported as one: exit while exit.code != 0 and not signalled leads to publish while publish.verdict == crashed
  a death we asked for is no crash: never publish while publish.verdict == crashed after term-group or kill-group while alive
  stdin is closed before SIGTERM: close-stdin before term-group
  stderr stays open while the process may write: exit or reap-timeout before close-stderr
  the group is killed before its leader is reaped: kill-group before reap
  no signal goes to a pid that may be reused: never term-group or kill-group after reap
  only a dead leader is reaped: never reap while alive
  no zombie is left: exit leads to reap
  a death we asked for is reported as one: exit while signalled leads to publish while publish.verdict == terminated
  a process is given up on only after SIGKILL: kill-group before reap-timeout
  giving up is reported: reap-timeout leads to publish while publish.verdict == unreaped
  stderr that is given up on is closed: drain-timeout or reap-timeout leads to close-stderr
  a probed process serves only once it is ready: ready before report-ready while probed
  nothing is stopped unasked: close or abort or report-stall before close-stdin or kill-group while alive
