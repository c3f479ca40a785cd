machine: batcher
doc: A steady stream of add starves the timer.
vars:
  pending: {type: int, check: 0..3}
timers: {quiet: 50ms}
events:
  add: {check: pending < 3}
actions: {flush: }
initial: idle
states:
  idle:
    on: {add: {do: pending = pending + 1, to: collecting}}
  collecting:
    on: {add: {do: pending = pending + 1, to: collecting}}
    after: {quiet: {do: flush; pending = 0, to: idle}}
properties:
  every item is flushed: add leads to flush
