machine: nonterminating
doc: A process that is restarted for ever. It is a fixture for timing machinetest.

vars:
  code: {type: int, check: 0..1}

timers:
  drain-timeout: 1s
  backoff: 100ms

events:
  ping:
  spawned: {arrives: starting, fair: true}
  exit: {arrives: running, with: {code: {type: int, check: 0..1}}}
  stderr-eof: {arrives: draining}

actions:
  spawn:
  pong:
  publish: {with: {code: int}}

on:
  ping: {do: pong}

initial: starting
states:
  starting:
    entry: spawn
    on:
      spawned: running
  running:
    on:
      exit: {do: code = event.code, to: draining}
  draining:
    on:
      stderr-eof: restarting
    after:
      drain-timeout: restarting
  restarting:
    entry: publish(code)
    after:
      backoff: starting
