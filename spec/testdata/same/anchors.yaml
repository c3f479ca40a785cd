machine: pump
vars: {level: &level 0..3, mode: &mode [slow, fast]}
timers: {cooldown: 1s}
events:
  fill: {with: {amount: *level}}
  halt: {arrives: true}
actions:
  report: {with: {level: int, mode: *mode}}
initial: &first idle
states:
  *first :
    entry: &reset level = 0; report(level, mode)
    on:
      halt: &last done
      fill: {if: event.amount > 0 and mode == slow, do: level = event.amount, to: busy}
  busy:
    entry: *reset
    on: {halt: *last, fill: ignore}
    after: {cooldown: *first}
  done: {final: true}
properties:
  bounded: fill while fill.amount > 0 leads to report within cooldown
