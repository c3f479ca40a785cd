machine: pump
vars: {level: 0..3, mode: [slow, fast]}
timers: {cooldown: 1s}
events:
  fill: {with: {amount: 0..3}}
  halt: {arrives: true}
actions:
  report: {with: {level: int, mode: [slow, fast]}}
initial: idle
states:
  idle: &idle
    entry: level = 0; report(level, mode)
    on: &handlers
      halt: done
      fill: {if: event.amount > 0 and mode == slow, do: level = event.amount, to: busy}
  busy:
    on:
      <<: *handlers
      fill: ignore # a key written out wins
    <<: [{after: {cooldown: idle}}, *idle, {after: {cooldown: done}}] # and then the earliest
  done: {final: true}
properties:
  bounded: fill while fill.amount > 0 leads to report within cooldown
