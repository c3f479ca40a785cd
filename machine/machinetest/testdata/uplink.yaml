machine: uplink
doc: A connection with a dial task, a guard, two regions, history and a raised event.

enums:
  route: [direct, proxy]
vars:
  attempts: {type: 0..2}
  conn: {type: io.Closer}
timers: {dial-timeout: 5s, heartbeat: 2s}
events:
  connect: {with: {via: route}}
  hang-up:
  pause:
  resume:
  send: {with: {size: 0..1}}
  flush:
  drain:
  quit:
  flushed: {internal: true}
actions:
  use: {with: {version: 1..2}}
  give-up:
  write:
  reject:
  ping:
  report:
guards:
  is-allowed: {with: {size: 0..1}}
tasks:
  dial: {with: {attempt: 0..2, via: route}, returns: {conn: io.Closer, version: 1..2}, fair: true}

initial: idle
on: {quit: closed}
states:
  idle:
    entry: attempts = 0
    on: {connect: dialing}
  dialing:
    invoke: dial(attempts, direct)
    on:
      dial-succeeded: {do: [conn = event.conn, use(event.version)], to: connected}
      dial-failed: {do: give-up, to: idle}
      hang-up: {do: give-up, to: idle}
    after:
      dial-timeout:
        - {if: attempts < 2, do: attempts = attempts + 1, to: dialing, reenter: true}
        - {do: give-up, to: idle}
  connected:
    parallel: true
    on-done: idle
    on: {pause: paused}
    states:
      last: {history: deep}
      writer:
        initial: writing
        states:
          writing:
            on:
              send:
                - {if: is-allowed(event.size), do: write}
                - {if: is-allowed(0), do: reject}
              flush: {do: raise flushed, to: written}
          written: {final: true}
      reader:
        initial: reading
        on: {flushed: {do: report}}
        states:
          reading:
            every: {heartbeat: {do: ping}}
            on: {drain: drained}
          drained: {final: true}
  paused:
    on: {resume: last}
  closed: {final: true}

properties:
  a dial ends: connect leads to use or give-up or quit
  nothing is written while paused: never write while paused
