machine: ring
doc: One region of grid.yaml, as a flat machine.

events:
  advance:

initial: a0
states:
  a0: {on: {advance: a1}}
  a1: {on: {advance: a2}}
  a2: {on: {advance: a3}}
  a3: {on: {advance: a4}}
  a4: {on: {advance: a5}}
  a5: {on: {advance: a6}}
  a6: {on: {advance: a7}}
  a7: {on: {advance: a8}}
  a8: {on: {advance: a9}}
  a9: {on: {advance: a0}}
