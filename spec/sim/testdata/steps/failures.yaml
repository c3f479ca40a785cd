# Leaving a range, or never reaching a stable state, aborts the step and fails the machine.
machine: m
vars: {n: 0..1, count: int}
events: {bump: , pass: , spin: , climb: }
actions: {early: , late: , take: {with: {n: 0..1}}}
initial: a
states:
  a:
    on:
      bump: {do: early; n = n + 1; late}
      pass: {do: take(n - 1), to: ping}
      spin: ping
      climb: ladder
  ping: {always: ping}
  ladder: {always: {do: count = count + 1}}

#> start => a
#> bump  => a  do early, late  [n=1]
#> bump  => a  do early  failed: n = 2 is outside 0..1
#?
#> spin  => refused in a: machine broken

#> start => a
#> pass  => a  failed: take.n = -1 is outside 0..1

#> start => a
#> spin  => ping  failed: `always` transitions or raised events do not reach a stable state

#> start => a
#> climb => ladder  [count=1048577]  failed: `always` transitions or raised events do not reach a stable state
