machine: grid
doc: Twelve regions of ten states. Each event moves one region.

events:
  advance-a:
  advance-b:
  advance-c:
  advance-d:
  advance-e:
  advance-f:
  advance-g:
  advance-h:
  advance-i:
  advance-j:
  advance-k:
  advance-l:

initial: running
states:
  running:
    parallel: true
    states:
      region-a:
        initial: a0
        states:
          a0: {on: {advance-a: a1}}
          a1: {on: {advance-a: a2}}
          a2: {on: {advance-a: a3}}
          a3: {on: {advance-a: a4}}
          a4: {on: {advance-a: a5}}
          a5: {on: {advance-a: a6}}
          a6: {on: {advance-a: a7}}
          a7: {on: {advance-a: a8}}
          a8: {on: {advance-a: a9}}
          a9: {on: {advance-a: a0}}
      region-b:
        initial: b0
        states:
          b0: {on: {advance-b: b1}}
          b1: {on: {advance-b: b2}}
          b2: {on: {advance-b: b3}}
          b3: {on: {advance-b: b4}}
          b4: {on: {advance-b: b5}}
          b5: {on: {advance-b: b6}}
          b6: {on: {advance-b: b7}}
          b7: {on: {advance-b: b8}}
          b8: {on: {advance-b: b9}}
          b9: {on: {advance-b: b0}}
      region-c:
        initial: c0
        states:
          c0: {on: {advance-c: c1}}
          c1: {on: {advance-c: c2}}
          c2: {on: {advance-c: c3}}
          c3: {on: {advance-c: c4}}
          c4: {on: {advance-c: c5}}
          c5: {on: {advance-c: c6}}
          c6: {on: {advance-c: c7}}
          c7: {on: {advance-c: c8}}
          c8: {on: {advance-c: c9}}
          c9: {on: {advance-c: c0}}
      region-d:
        initial: d0
        states:
          d0: {on: {advance-d: d1}}
          d1: {on: {advance-d: d2}}
          d2: {on: {advance-d: d3}}
          d3: {on: {advance-d: d4}}
          d4: {on: {advance-d: d5}}
          d5: {on: {advance-d: d6}}
          d6: {on: {advance-d: d7}}
          d7: {on: {advance-d: d8}}
          d8: {on: {advance-d: d9}}
          d9: {on: {advance-d: d0}}
      region-e:
        initial: e0
        states:
          e0: {on: {advance-e: e1}}
          e1: {on: {advance-e: e2}}
          e2: {on: {advance-e: e3}}
          e3: {on: {advance-e: e4}}
          e4: {on: {advance-e: e5}}
          e5: {on: {advance-e: e6}}
          e6: {on: {advance-e: e7}}
          e7: {on: {advance-e: e8}}
          e8: {on: {advance-e: e9}}
          e9: {on: {advance-e: e0}}
      region-f:
        initial: f0
        states:
          f0: {on: {advance-f: f1}}
          f1: {on: {advance-f: f2}}
          f2: {on: {advance-f: f3}}
          f3: {on: {advance-f: f4}}
          f4: {on: {advance-f: f5}}
          f5: {on: {advance-f: f6}}
          f6: {on: {advance-f: f7}}
          f7: {on: {advance-f: f8}}
          f8: {on: {advance-f: f9}}
          f9: {on: {advance-f: f0}}
      region-g:
        initial: g0
        states:
          g0: {on: {advance-g: g1}}
          g1: {on: {advance-g: g2}}
          g2: {on: {advance-g: g3}}
          g3: {on: {advance-g: g4}}
          g4: {on: {advance-g: g5}}
          g5: {on: {advance-g: g6}}
          g6: {on: {advance-g: g7}}
          g7: {on: {advance-g: g8}}
          g8: {on: {advance-g: g9}}
          g9: {on: {advance-g: g0}}
      region-h:
        initial: h0
        states:
          h0: {on: {advance-h: h1}}
          h1: {on: {advance-h: h2}}
          h2: {on: {advance-h: h3}}
          h3: {on: {advance-h: h4}}
          h4: {on: {advance-h: h5}}
          h5: {on: {advance-h: h6}}
          h6: {on: {advance-h: h7}}
          h7: {on: {advance-h: h8}}
          h8: {on: {advance-h: h9}}
          h9: {on: {advance-h: h0}}
      region-i:
        initial: i0
        states:
          i0: {on: {advance-i: i1}}
          i1: {on: {advance-i: i2}}
          i2: {on: {advance-i: i3}}
          i3: {on: {advance-i: i4}}
          i4: {on: {advance-i: i5}}
          i5: {on: {advance-i: i6}}
          i6: {on: {advance-i: i7}}
          i7: {on: {advance-i: i8}}
          i8: {on: {advance-i: i9}}
          i9: {on: {advance-i: i0}}
      region-j:
        initial: j0
        states:
          j0: {on: {advance-j: j1}}
          j1: {on: {advance-j: j2}}
          j2: {on: {advance-j: j3}}
          j3: {on: {advance-j: j4}}
          j4: {on: {advance-j: j5}}
          j5: {on: {advance-j: j6}}
          j6: {on: {advance-j: j7}}
          j7: {on: {advance-j: j8}}
          j8: {on: {advance-j: j9}}
          j9: {on: {advance-j: j0}}
      region-k:
        initial: k0
        states:
          k0: {on: {advance-k: k1}}
          k1: {on: {advance-k: k2}}
          k2: {on: {advance-k: k3}}
          k3: {on: {advance-k: k4}}
          k4: {on: {advance-k: k5}}
          k5: {on: {advance-k: k6}}
          k6: {on: {advance-k: k7}}
          k7: {on: {advance-k: k8}}
          k8: {on: {advance-k: k9}}
          k9: {on: {advance-k: k0}}
      region-l:
        initial: l0
        states:
          l0: {on: {advance-l: l1}}
          l1: {on: {advance-l: l2}}
          l2: {on: {advance-l: l3}}
          l3: {on: {advance-l: l4}}
          l4: {on: {advance-l: l5}}
          l5: {on: {advance-l: l6}}
          l6: {on: {advance-l: l7}}
          l7: {on: {advance-l: l8}}
          l8: {on: {advance-l: l9}}
          l9: {on: {advance-l: l0}}
