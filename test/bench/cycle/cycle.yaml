machine: cycle
doc: A process that crashes and restarts for ever. One round is five events.

vars:
  code: {type: int, check: 0..1}

timers:
  idle: 1h

events:
  spawned:
  exit: {with: {code: {type: int, check: 0..1}}}
  stderr-eof:
  restart:
  retry:
  pause:
  resume:

actions:
  spawn:
  publish: {with: {code: int}}

initial: starting
states:
  starting:
    entry: spawn
    on:
      spawned: running
      pause: paused
  running:
    on:
      exit: {do: code = event.code, to: exited-draining}
  exited-draining:
    on:
      stderr-eof: published
  published:
    entry: publish(code)
    on:
      restart:
        - {if: code != 0, to: restarting}
        - fatal
  restarting:
    on:
      retry: starting
  paused:
    doc: Outside the round. Entering and leaving it measures a timer.
    on:
      resume: starting
    after:
      idle: fatal
  fatal: {final: true}
