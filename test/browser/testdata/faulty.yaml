machine: faulty
doc: Fails in each way that is not a property.
vars: {n: 0..1}
events:
  add:
  spin:
  stick:
  news: {arrives: idle}
initial: idle
states:
  idle: {on: {add: {do: n = n + 1}, spin: ping, stick: stuck}}
  ping: {always: pong}
  pong: {always: ping}
  stuck:
properties:
  never negative: always n >= 0
  it can finish: reachable stuck and idle
