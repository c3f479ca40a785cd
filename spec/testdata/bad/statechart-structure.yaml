machine: m
events: {go: }
initial: [left-a, left-b]
states:
  top-history: {history: shallow}
  no-regions: {parallel: true}
  with-initial: {parallel: true, initial: r1, states: {r1: , r2: }}
  final-region: {parallel: true, states: {r3: {final: true}, r4: }}
  parallel-final: {parallel: true, final: true, states: {r5: }}
  not-a-bool: {parallel: yes please, initial: r6, states: {r6: }}
  only-history: {states: {lonely: {history: deep}}}
  stray-default: {default: left}
  terminal: {final: true, exit: raise go}
  never-done: {on-done: terminal}
  half-done:
    parallel: true
    on-done: terminal
    states:
      can-finish: {initial: f1, states: {f1: {final: true}}}
      cannot-finish:
  finals:
    initial: f2
    states:
      f2: {final: true, on: {go: f2}, always: f2, on-done: f2}
  histories:
    initial: no-default
    on:
      go: {if: no-default, to: child}
    states:
      child:
      no-default: {history: shallow}
      wrong-kind: {history: true}
      no-kind: {history: }
      with-keys: {history: deep, entry: raise go, on: {go: child}, final: true, states: {x: }}
      outside: {history: deep, default: left}
      own-parent: {history: deep, default: histories}
      chained: {history: deep, default: outside}
      itself: {history: deep, default: itself}
      empty: {history: deep, default: []}
  outward: {initial: left-a, states: {inner: }}
  both:
    parallel: true
    on:
      go:
        - to: [left-a, left-b]
        - to: [left, left-a]
        - to: [left-a, left-a]
        - to: [left-a, terminal]
        - to: [left-history, left-a]
        - to: [both-history, right]
        - to: []
        - to: [[left-a, right]]
        - {reenter: true}
        - {to: left, reenter: sometimes}
    states:
      both-history: {history: deep}
      left: {initial: left-a, states: {left-a: , left-b: , left-history: {history: shallow}}}
      right:
properties:
  history is not a state: never enter left-history
  nor a condition: reachable left-history
