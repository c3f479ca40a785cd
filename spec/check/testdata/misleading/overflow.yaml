machine: quota
doc: The limit can be negative. At run time, take(MaxInt) after take(1) must not wrap.
params:
  limit: {type: int, default: 3, check: 0..3}
vars:
  used: {type: int, check: 0..3}
events:
  take: {with: {n: {type: int, check: 0..3}}}
actions: {grant: {with: {n: int}}}
initial: open
states:
  open:
    on:
      take: {if: event.n >= 0 and used + event.n <= limit, do: used = used + event.n; grant(event.n)}
properties:
  within quota: always used >= 0 and used <= limit
