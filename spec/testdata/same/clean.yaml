machine: pump
vars:
  level: 0..3
  mode: [slow, fast]
timers:
  cooldown: 1s
events:
  fill:
    with:
      amount: 0..3
  halt:
    arrives: true
actions:
  report:
    with:
      level: int
      mode: [slow, fast]
initial: idle
states:
  idle:
    entry: level = 0; report(level, mode)
    on:
      halt: done
      fill:
        if: event.amount > 0 and mode == slow
        do: level = event.amount
        to: busy
  busy:
    entry: level = 0; report(level, mode)
    on:
      halt: done
      fill: ignore
    after:
      cooldown: idle
  done:
    final: true
properties:
  bounded: fill while fill.amount > 0 leads to report within cooldown
