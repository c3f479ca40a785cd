machine: m
vars: {n: 0..3, flag: bool, text: string}
timers: {tick: 1s, instant: 0s}
events:
  go: {with: {code: 0..1}}
  exited: {arrives: is-ready}
  hidden: {internal: true, arrives: true, fair: true, check: true}
  vague: {internal: perhaps}
  dial-failed:
actions:
  act: {with: {ok: bool}}
guards:
  is-ready:
  is-small: {with: {n: 0..1}}
  is-set: {with: {ok: bool}, returns: bool}
  flag:
tasks:
  dial: {with: {address: string}, returns: {port: 0..9}, fair: flag}
  act:
  load: {returns: int}
  poll:
initial: raising
states:
  raising:
    entry:
      - raise exited
      - raise tick
      - raise act
      - raise poll-succeeded
      - raise go
      - raise go(true)
      - raise missing
      - raise on-done
      - go(1)
      - poll
  guarding:
    entry: flag = is-ready; act(is-ready)
    always:
      - {if: is-small, to: raising}
      - {if: is-small(n), to: raising}
      - {if: is-small(1 - 1), to: raising}
      - {if: is-set(is-ready), to: raising}
      - {if: is-ready > 0, to: raising}
      - {if: poll, to: raising}
  timing:
    after: {tick: raising}
    every: {tick: raising, instant: raising, go: raising}
  invoking:
    invoke: [dial, dial(n), go, missing, "n = 1", poll, poll]
    on:
      poll: raising
      poll-failed: {if: event.error == text, to: raising}
    after: {poll-succeeded: raising}
    initial: nested
    states:
      nested: {invoke: poll}
  regions:
    parallel: true
    states:
      left: {after: {tick: left}, invoke: dial(text)}
      right: {every: {tick: ignore}, invoke: dial(text)}
  completing:
    initial: complete
    on-done: {if: event.code == 0, to: raising}
    states:
      complete: {final: true, invoke: poll, every: {tick: ignore}}
properties:
  a guard in a property: always is-ready
  a guard in a pattern: never go while is-ready
  a task as an observation: never poll
  a bound by a task: go leads to go within poll
