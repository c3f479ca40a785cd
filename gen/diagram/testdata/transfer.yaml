machine: transfer
doc: Every kind of pseudostate, and every way that a target can be related to a parallel state.
timers: {tick: 2d}
events: {start: , skip: , pause: , resume: , retry: , sent: , hashed: , restart: , corrupt: , rewind: }
actions: {report: }
initial: idle
states:
  idle:
    on: {start: active, skip: {to: [uploaded, hashing]}}
  active:
    initial: [sending, reading]
    on: {pause: paused, rewind: {to: verifying, reenter: true}}
    states:
      checkpoint: {history: deep, default: [sending, hashing]}
      phase: {history: shallow, default: verifying}
      copying:
        parallel: true
        on-done: verifying
        states:
          upload:
            initial: sending
            states:
              sending: {on: {sent: uploaded, restart: copying}}
              uploaded: {final: true}
          digest:
            initial: reading
            states:
              reading: {on: {hashed: hashing}}
              hashing: {on: {hashed: digested, corrupt: sending}}
              digested: {final: true}
      verifying:
        parallel: true
        states:
          progress: {every: {tick: {do: report}}}
          comparison: {on: {hashed: done}}
  paused:
    on: {resume: checkpoint, retry: phase}
  done: {final: true}
