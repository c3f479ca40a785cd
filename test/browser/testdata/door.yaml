machine: door
doc: A door that swings shut, unless it is pushed again.
vars:
  pushed: bool
  load: {type: int, default: 7}
events:
  push:
  lean: {with: {weight: int}}
  lock:
timers: {swing: 1s}
actions: {creak: , bolt: }
initial: free
states:
  free:
    initial: shut
    on:
      push: {to: open, do: [creak, pushed = true]}
      lean: {do: load = event.weight}
    states:
      shut: {on: {lock: {to: locked, do: bolt}}}
      open: {after: {swing: shut}}
  locked: {final: true}
properties:
  bolted once: bolt at most once
  it shuts again: enter open leads to enter shut
  used first: push before bolt
