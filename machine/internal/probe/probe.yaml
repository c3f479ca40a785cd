machine: probe
doc: >
  A fixture for the runtime's tests. It has one of everything, including a range
  fault and an infinite loop, so it is not meant to pass a check.

enums:
  mood: [calm, cross]

params:
  limit: {type: 0..9, default: 3}
  token: string

vars:
  total: int
  level: 0..1
  temper: mood
  hurried: bool
  note: string
  since: time.Time
  cause: error

timers:
  lease: 1h
  doze: 1s
  nudge: 1m

events:
  add:
    doc: Hands n to the host, unless it is negative.
    with: {n: {type: int, check: -1..1}}
  feel: {with: {as: mood, hurry: bool}}
  keep: {with: {text: string, when: time.Time, err: error}}
  raise: {doc: The second one takes level out of its range.}
  spin: {doc: Never comes to rest.}
  open:
  touch:
  pause:
  close:
  bounce: {doc: Passes through the state passing.}
  finish:
  ready: {arrives: busy}

actions:
  greet:
  act: {with: {n: int}}

on:
  add: {if: event.n >= 0, do: total = total + event.n; act(event.n)}
  feel: {do: temper = event.as; hurried = event.hurry}
  keep: {do: note = event.text; since = event.when; cause = event.err}
  raise: {do: level = level + 1}
  spin: spinning
  finish: finished

initial: idle
states:
  idle:
    entry: greet
    on:
      open: session
      bounce: passing

  session:
    initial: busy
    on:
      close: idle
    after:
      lease: finished
    states:
      busy:
        on:
          ready: ignore
          touch: busy
          pause: paused
        after:
          doze: paused
      paused:
        on:
          touch: busy
        after:
          nudge: {if: hurried, to: busy}

  passing:
    always:
      - {do: act(0), to: idle}

  spinning:
    always:
      - {to: spinning}

  finished: {final: true}
