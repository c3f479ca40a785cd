# A lifecycle spec. Step through it with `ordain sim`.
machine: starter
doc: A job that is retried after a backoff, until it succeeds or exhausts its retries.

# Set when an instance is created: New(hooks, WithMaxRetries(5)).
params:
  # Proofs cover every value of the type. `check` is the range that is searched first.
  max-retries: {type: 0..100, default: 2, check: 0..3}

# Mutable state. Types are bool, int, 0..3, [red, green] or a Go type.
vars:
  retries: {type: int, check: 0..3}

# Default durations. A timer runs while a state that lists it under `after` is active.
timers:
  backoff: 100ms

# Inputs: FireCancel(ctx), PostFinished(ctx, ok).
events:
  cancel: # a request: it may arrive at any time, and may be refused
  finished: # a fact: it can arrive whenever `arrives` holds, and must be handled
    arrives: working
    fair: true # it eventually arrives
    with: {ok: bool}

# Side effects that you implement. Each is a method of Hooks.
actions:
  work: {doc: Work starts the job in a goroutine that posts finished.}
  report: {with: {ok: bool}}

initial: working
states:
  working:
    entry: work
    on:
      finished: # the first transition whose `if` holds is taken
        - {if: event.ok, do: report(true), to: succeeded}
        - {if: retries < max-retries, to: waiting}
        - {do: report(false), to: failed}

  waiting:
    entry: retries = retries + 1
    on:
      cancel: {do: report(false), to: failed}
    after:
      backoff: working

  succeeded: {final: true}
  failed: {final: true}

# The orderings that must hold, as `title: sentence`.
properties:
  the outcome is reported once: report at most once
  every try is answered: work leads to finished
  nothing runs after the report: never work after report
  retries are capped: always retries <= max-retries
