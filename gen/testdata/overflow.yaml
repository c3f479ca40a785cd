# Sums near the limits of int: a comparison is exact, and an assignment that overflows fails the step.
machine: overflow
params:
  limit: {type: int, default: 3, check: 0..3}
vars:
  used: {type: int, check: 0..3}
  total: int
events:
  take: {with: {n: {type: int, check: 0..3}}}
  compare: {with: {a: {type: int, check: 0..3}, b: {type: int, check: 0..3}}}
  add: {with: {a: int, b: int}}
  forward: {internal: true, with: {n: int}}
actions:
  grant: {with: {n: int}}
  report: {with: {holds: bool}}
initial: open
states:
  open:
    on:
      take: {if: event.n >= 0 and used + event.n <= limit, do: used = used + event.n; grant(event.n)}
      compare:
        do: |
          report(event.a + event.b > limit)
          report(event.a - event.b < used - limit)
          report(event.a + 1 == event.b + 2)
          report(0 - event.a >= event.b - (limit + event.b))
      add: {do: total = event.a + event.b - event.a; raise forward(event.a - event.b)}
      forward: {do: grant(event.n + 1)}
