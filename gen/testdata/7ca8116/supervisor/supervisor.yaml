machine: supervisor
doc: >
  The restart loop round a child process. It runs a session against each generation in turn,
  until one succeeds, fails for good, or uses up the restarts.

enums:
  result:
    doc: How a session ended. An unexplained error is of no kind that is known.
    values: [success, retryable, permanent, unexplained]

params:
  max-restarts: {type: int, check: 0..3, doc: How many times to spawn again after the first.}
  forgiving: {type: bool, doc: Whether healthy uptime clears the count of restarts.}

vars:
  restarts: {type: int, check: 0..3}
  last: result
  cancelled: bool

timers:
  backoff: {default: 100ms, doc: The pause before a restart.}
  healthy-uptime: {default: 1m, doc: How long a generation must run to clear the count of restarts.}

events:
  cancel:
  spawned: {arrives: starting, fair: true}
  spawn-failed: {arrives: starting}
  session-ended: {arrives: running, fair: cancelled, with: {result: result}}
  closed:
    doc: The process is gone and its exit is published.
    arrives: exited-draining
    fair: true
    with:
      crashed: {type: bool, doc: "It crashed by itself, and not in answer to being closed."}

actions:
  spawn:
  run-session:
  close-process:
  announce-restart:

on:
  cancel: {do: cancelled = true}

initial: starting
states:
  starting:
    entry: spawn
    on:
      spawned: running
      spawn-failed: [{if: cancelled, to: stopped}, fatal]

  running:
    entry: run-session
    on:
      session-ended: {do: last = event.result, to: exited-draining}
    after:
      healthy-uptime: {if: forgiving, do: restarts = 0}

  exited-draining:
    doc: The session is over, and its process is being closed.
    entry: close-process
    on:
      closed:
        - {if: last == unexplained and event.crashed, do: last = retryable, to: published}
        - published

  published:
    always:
      - {if: last == success, to: finished}
      - {if: cancelled, to: stopped}
      - {if: last == retryable and restarts < max-restarts, do: restarts = restarts + 1, to: restarting}
      - fatal

  restarting:
    on: {cancel: stopped}
    after:
      backoff: {do: announce-restart, to: starting}

  finished: {final: true, doc: A session succeeded.}
  stopped: {final: true, doc: The caller cancelled.}
  fatal: {final: true, doc: "The last failure is not worth retrying, or no restart is left."}

properties:
  generations never overlap: spawn at most once per closed
  each process gets one session: run-session at most once per spawn
  every process is closed: session-ended leads to close-process
  a process outlives its session: session-ended before close-process per spawn
  a startup error is never retried: never spawn after spawn-failed
  a success or a permanent failure is not retried: never spawn after session-ended while session-ended.result == success or session-ended.result == permanent
  an unexplained failure is retried only after a crash: never spawn after closed while last == unexplained and not closed.crashed
  nothing starts after a cancel: never spawn after cancel
  a cancel ends it: cancel leads to enter finished or enter stopped or enter fatal
  restarts are capped: always restarts <= max-restarts
  a restart is counted: never announce-restart while restarts == 0
  every restart is announced: spawn at most once per announce-restart
  only a real restart is announced: announce-restart leads to spawn
  the backoff ends: enter restarting leads to spawn or cancel within backoff
  a restart can happen: reachable restarting
  only a success finishes it: session-ended while session-ended.result == success before enter finished
  only a cancel stops it: cancel before enter stopped
  a failed spawn gets no session: never run-session after spawn-failed
