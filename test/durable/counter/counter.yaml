machine: counter
doc: The machine of the benchmarks. Each event changes the state and a var, and an instance always has a timer.

vars:
  count: int

timers:
  expiry: 1d

events:
  add:
  announce:

actions:
  publish: {with: {count: int}}

initial: open
states:
  open:
    after:
      expiry: expired
    initial: even
    states:
      even:
        on:
          add: {do: count = count + 1, to: odd}
          announce: {do: count = count + 1; publish(count), to: odd}
      odd:
        on:
          add: {do: count = count + 1, to: even}
          announce: {do: count = count + 1; publish(count), to: even}
  expired: {final: true}
