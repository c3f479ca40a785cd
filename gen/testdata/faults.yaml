# Steps that fail after some of their effects, which few random specs have.
machine: faults
vars: {n: 0..2}
timers: {tick: 1s}
events: {up: , leave-it: , spin: {with: {speed: 0..3}}}
actions: {show: {with: {n: 0..1}}, mark: }
initial: counting
states:
  counting:
    exit: mark; show(n); mark
    on:
      up: {do: mark; n = n + 1; mark}
      leave-it: stable
      spin: {if: event.speed == 3 and n == 1, to: spinning}
  stable:
    after: {tick: {do: n = n + 1, to: counting}}
  spinning:
    always: spinning
