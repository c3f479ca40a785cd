machine: supervisor
doc: >
  The restart loop of a child process. It runs a session against each generation in turn,
  until one succeeds, fails permanently, or reaches max-restarts.

enums:
  result:
    doc: How a session ended. An unexplained error is one that is not classified.
    values: [success, retryable, permanent, unexplained]

params:
  max-restarts: {type: int, check: 0..3, doc: The maximum number of restarts.}
  forgiving: {type: bool, doc: Whether healthy uptime clears the count of restarts.}

vars:
  restarts: {type: int, check: 0..3}
  last: result
  cancelled: bool

timers:
  backoff: {default: 100ms, doc: The delay before a restart.}
  healthy-uptime: {default: 1m, doc: How long a generation must run to clear the count of restarts.}
  exit-grace: {default: 500ms, doc: How long a session's context outlives a clean exit and the session's last read.}

events:
  cancel:
  spawned: {arrives: starting, fair: true}
  spawn-failed: {arrives: starting}
  session-ended: {arrives: running or session-ending, fair: cancelled, with: {result: result}}
  closed:
    doc: The process has exited and its exit is published.
    arrives: exited-draining
    fair: true
    with:
      crashed: {type: bool, doc: "It crashed by itself, and not as a result of being closed."}

tasks:
  wait-for-exit: {doc: "Returns when the process has exited, and fails if it crashed."}
  wait-for-read: {doc: Returns when the session has read more of the stdout of a process that has exited.}

actions:
  spawn:
  run-session:
  cancel-session:
  abort-session: {doc: Cancels the session with a crash as the cause., with: {crash: error}}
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
    invoke: wait-for-exit
    on:
      session-ended: {do: last = event.result, to: exited-draining}
      wait-for-exit-succeeded: session-ending
      wait-for-exit-failed: {do: abort-session(event.error), to: session-ending}
    after:
      healthy-uptime: {if: forgiving, do: restarts = 0}

  session-ending:
    doc: The process has exited, and the session may still be reading its output.
    invoke: wait-for-read
    on:
      session-ended: {do: last = event.result, to: exited-draining}
      wait-for-read-succeeded: session-ending
      wait-for-read-failed: ignore
    after:
      exit-grace: {do: cancel-session}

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
  fatal: {final: true, doc: "The last failure is not retryable, or no restart is left."}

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
  restarts are capped: always restarts <= max-restarts or restarts == 0
  a restart is counted: never announce-restart while restarts == 0
  every restart is announced: spawn at most once per announce-restart
  only a real restart is announced: announce-restart leads to spawn
  the backoff ends: enter restarting leads to spawn or cancel within backoff
  a restart can happen: reachable restarting
  only a success finishes it: session-ended while session-ended.result == success before enter finished
  only a cancel stops it: cancel before enter stopped
  a failed spawn gets no session: never run-session after spawn-failed
  a session's context ends with its process: wait-for-exit-succeeded leads to cancel-session or session-ended or wait-for-read-succeeded within exit-grace
  a crash cancels the session: wait-for-exit-failed leads to abort-session
  a session's context is not canceled while its process runs: wait-for-exit-succeeded or wait-for-exit-failed before cancel-session or abort-session per spawn
