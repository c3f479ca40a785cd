machine: client
doc: A fixture for the runtime's tests of tasks, guards, regions, history and repeating timers.

params:
  address: {type: string, persist: true}

vars:
  conn: io.Closer
  cause: error
  beats: int

timers:
  dial-timeout: 5s
  heartbeat: 10s

events:
  connect:
  cancel:
  redial:
  send: {with: {size: int}}
  acknowledge:
  suspend:
  resume:
  close:

guards:
  is-allowed: {with: {size: int}}

tasks:
  dial: {with: {address: string}, returns: {conn: io.Closer}}

actions:
  greet:
  write: {with: {size: int}}

on:
  close: closed

initial: idle
states:
  idle:
    on:
      connect: dialing
  dialing:
    invoke: dial(address)
    on:
      dial-succeeded: {do: greet; conn = event.conn, to: connected}
      dial-failed: {do: cause = event.error, to: idle}
      cancel: idle
      redial: dialing
    after:
      dial-timeout: idle
  connected:
    parallel: true
    on:
      suspend: suspended
    states:
      previous: {history: deep}
      output:
        initial: ready
        states:
          ready:
            on:
              send: {if: is-allowed(event.size), do: write(event.size), to: sending}
          sending:
            on:
              acknowledge: ready
      liveness:
        every:
          heartbeat: {do: beats = beats + 1}
  suspended:
    on:
      resume: previous
  closed: {final: true}
