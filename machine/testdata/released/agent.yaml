machine: agent
doc: An agent process that drains stderr after it exits and restarts after a crash.

params:
  max-restarts: {type: 0..1000, check: 0..3}

vars:
  restarts: {type: int, check: 0..3}
  code: {type: int, check: 0..1}
  stderr-open: bool
  stop-wanted: bool

timers:
  drain-timeout: 1s
  backoff: 100ms

events:
  stop:
  spawned: {arrives: starting, fair: true}
  spawn-failed: {arrives: starting}
  stderr-eof: {arrives: stderr-open}
  exit:
    arrives: running
    with:
      code: {type: int, check: 0..1}

actions:
  spawn:
  terminate:
  warn-drain:
  close-stderr: {doc: Ends the reader. It posts no stderr-eof afterwards.}
  publish: {with: {code: int}}

on:
  stop: {do: stop-wanted = true}
  stderr-eof: {do: stderr-open = false}

initial: starting
states:
  starting:
    entry: spawn
    on:
      spawn-failed: fatal
      spawned:
        - {if: stop-wanted, do: stderr-open = true; terminate, to: running}
        - {do: stderr-open = true, to: running}

  running:
    on:
      stop: {if: not stop-wanted, do: stop-wanted = true; terminate}
      exit: {do: code = event.code, to: exited-draining}

  exited-draining:
    always:
      - {if: not stderr-open, to: published}
    after:
      drain-timeout:
        do: warn-drain; close-stderr; stderr-open = false
        to: published

  published:
    entry: publish(code)
    always:
      - {if: stop-wanted or code == 0, to: stopped}
      - {if: restarts < max-restarts, to: restarting}
      - {to: fatal}

  restarting:
    entry: restarts = restarts + 1
    on:
      stop: stopped
    after:
      backoff: starting

  stopped: {final: true}
  fatal: {final: true}

properties:
  no drain warning while running: never warn-drain while running
  stderr is drained before the exit is published: stderr-eof or drain-timeout before publish per spawn
  exit handling is bounded: exit leads to publish within drain-timeout
  an exit is published once: publish at most once per spawn
  a startup error is never retried: never spawn after spawn-failed
  a clean exit is final: never spawn after exit while exit.code == 0
  nothing starts after a stop: never spawn after stop
  restarts are capped: always restarts <= max-restarts
  a restart is counted: never spawn while restarts == 0 after exit
  a restart waits for the backoff: spawn at most once per backoff
  the backoff ends: enter restarting leads to spawn or stop within backoff
  a stop reaches the process: stop while running and not stop-wanted leads to terminate
  a reader that is given up on is closed: warn-drain leads to close-stderr
  a spawn is answered: spawn leads to enter running or enter fatal
  a restart can happen: reachable restarting
