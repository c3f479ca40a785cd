# Every key and every shorthand. The names `null` and `True` let those scalars stand for a name.
machine: m
doc: text
upgrades-from: [testdata/earlier.yaml]
enums:
  null: [a]
  True: {values: [b], doc: text}
params:
  p: {type: int, default: 0, check: 0..1, persist: true, renamed-from: [old], doc: text}
  p4: {type: string, default: text}
  p2: [c]
  p3: {type: [i]}
vars:
  v: {type: int, default: 0, check: 0..1, renamed-from: [old], doc: text}
  v4: {type: string, default: text}
  v2: {type: [d]}
  v3: [e]
timers:
  t: 1s
  t2: {default: 1s, renamed-from: [old], doc: text}
  t3: 1s
events:
  go: {arrives: s, fair: s, check: s, with: {f: {type: int, default: 0, check: 0..1, doc: text}, f4: {type: string, default: text}, f2: [g], f3: {type: [j]}}, doc: text}
  halt: {internal: false}
actions:
  act: {with: {x: {type: bool}, x2: [h]}, doc: text}
  null: {}
  True: {}
guards:
  ok: {with: {y: {type: bool}, y2: [n]}, doc: text}
tasks:
  work: {}
  other: {with: {z: {type: bool}, z2: [k]}, returns: {r: {type: bool}, r2: [l]}, fair: true, doc: text}
initial: [s]
states:
  s:
    entry: ["null"]
    exit: ["null"]
    on: {go: [{if: s, do: ["null"], to: [s], reenter: true, doc: text}], halt: {if: s, do: ["null"], to: [s], reenter: true, doc: text}}
    after: {t: [s], t2: {to: s}}
    always: [{to: s}]
    every: {t3: [s]}
    on-done: [{to: s}]
    invoke: [work]
    initial: [inner]
    states: {inner: {always: {to: s}, states: {}}, end: {final: true}, back: {history: deep, default: [inner]}}
    parallel: false
    renamed-from: [old]
    final: false
    doc: text
  null: {}
  True: {}
on: {go: s}
properties:
  title: always s
