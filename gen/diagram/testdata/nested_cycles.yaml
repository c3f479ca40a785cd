# Graphviz 2.43 cannot lay this out with its default ranking.
machine: nested-cycles
events: {go: , stop: , fail: }
initial: s0
states:
  s0: {on: {go: s12}}
  s1: {on: {stop: s12}}
  s2: {}
  s3:
    initial: s4
    states:
      s4:
        on: {fail: s2, go: s12}
        initial: s5
        states:
          s5: {}
          s6: {}
      s8:
        initial: s9
        states:
          s9: {}
      s11:
        on: {fail: s3}
        initial: s12
        states:
          s12: {}
