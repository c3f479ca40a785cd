machine: breaker
doc: The lifecycle of a TwoStepCircuitBreaker in github.com/sony/gobreaker.

params:
  max-failures: 1..3
  max-probes: 1..2

vars:
  pending: {type: int, check: 0..3, doc: Calls in flight that were admitted in the current state.}
  stale: {type: int, check: 0..3, doc: "Calls in flight from earlier states, whose results are ignored."}
  failures: 0..2
  probes: 0..2
  successes: 0..1

timers:
  timeout: 1m

events:
  request: {check: pending + stale < 3}
  finished:
    doc: The oldest call in flight ended.
    arrives: pending + stale > 0
    fair: true
    with: {ok: bool}

actions:
  notify-open:
  notify-half-open:
  notify-closed:

on:
  finished: {do: stale = stale - 1}

initial: closed
states:
  closed:
    exit: stale = stale + pending; pending = 0; failures = 0
    on:
      request: {do: pending = pending + 1}
      finished:
        - {if: stale == 0 and event.ok, do: pending = pending - 1; failures = 0}
        - {if: stale == 0 and failures + 1 < max-failures, do: pending = pending - 1; failures = failures + 1}
        - {if: stale == 0, do: stale = stale - 1, to: open}
  open:
    entry: notify-open
    after: {timeout: half-open}
  half-open:
    entry: notify-half-open
    exit: stale = stale + pending; pending = 0; probes = 0; successes = 0
    on:
      request: {if: probes < max-probes, do: probes = probes + 1; pending = pending + 1}
      finished:
        - {if: stale == 0 and not event.ok, do: stale = stale - 1, to: open}
        - {if: stale == 0 and successes + 1 < max-probes, do: pending = pending - 1; successes = successes + 1}
        - {if: stale == 0, do: stale = stale - 1; notify-closed, to: closed}

properties:
  an open breaker is probed again: enter open leads to enter half-open within timeout
  an open breaker admits nothing: never request while open
  it closes only after a probe: notify-half-open before notify-closed per notify-open
