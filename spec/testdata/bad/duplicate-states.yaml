machine: m
events: {go: }
initial: first
states:
  first:
    initial: busy
    states: {busy: }
  second:
    initial: previous
    states:
      busy:
      previous: {history: shallow, default: busy}
  both:
    parallel: true
    on: {go: {to: [busy, right]}}
    states:
      left: {initial: busy, states: {busy: }}
      right:
