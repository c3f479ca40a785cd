machine: runner
doc: >
  What the executor does between the loop and the calls. It is a model of that Go code, in which
  the ordinary calls of a reply come first, only the first reply has calls, and the run does not start from an open turn.

enums:
  reply-status: [complete, truncated, paused, fatal]
  decision: [allow, deny, ask]
  phase:
    doc: What the runner knows of an ordinary call.
    values: [inert, admissible, executing, questioning]

vars:
  pooled-count: 0..2
  call-count: 0..2
  next: {type: 0..2, doc: The index of the next call in the current pass.}
  open-count: {type: 0..2, doc: The calls that have started and have no result.}
  batch-count: {type: 0..2, doc: The ordinary calls that have been admitted and not reported.}
  first: phase
  second: phase
  status: reply-status
  guarded: {type: bool, doc: The calls need approval.}
  sequential: {type: bool, doc: One of two ordinary calls is sequential.}
  blocked: {type: bool, doc: A call waits for a decision or a sub-agent.}
  saved-once: bool
  cancelled: bool
  stopping: {type: bool, doc: "The run is cancelled or aborted, so no tool may start."}

events:
  cancel:
  abort: {doc: The policy or a save has failed., arrives: (deciding or pooling) and not stopping}
  respond:
    arrives: >-
      requesting and event.pooled + event.held <= 2 and (event.pooled + event.held == 0 or not saved-once) and
      (event.pooled == 2 and event.status == complete or not event.sequential) and
      (event.pooled > 0 and event.status != truncated or not event.guarded)
    fair: true
    with: {pooled: 0..2, held: 0..2, status: reply-status, guarded: bool, sequential: bool}
  throttle: {arrives: requesting}
  fail: {arrives: requesting or summarizing}
  overflow: {arrives: requesting}
  overspend: {arrives: requesting}
  summarized: {arrives: summarizing, fair: true}
  decided: {arrives: deciding, fair: true, with: {decision: decision}}
  tool-returns:
    arrives: event.index == 0 and first == executing or event.index == 1 and second == executing
    fair: true
    with: {index: 0..1, value: [output, tool-question, suspension]}
  decoded: {arrives: decoding, fair: true, with: {kind: [submission, question, invalid]}}
  validated: {arrives: validating, fair: true, with: {valid: bool}}
  stored: {arrives: saving and open-count == 0, fair: true, with: {progress: bool}}
  admit: {internal: true, with: {index: 0..1}}
  set-phase: {internal: true, with: {index: 0..1, phase: phase}}

  ask: {arrives: idle}
  compact: {arrives: idle}
  authorize: {arrives: idle}
  dispatch: {arrives: idle}
  park: {arrives: idle}
  withdraw: {arrives: idle}
  validate: {arrives: awaiting-loop and event.index == next, with: {index: int}}
  settle: {arrives: awaiting-loop and event.index == next, with: {index: int}}
  hold: {arrives: awaiting-loop}
  drop: {arrives: idle, with: {index: int}}
  pose: {arrives: idle, with: {index: int}}
  save: {arrives: idle}
  call-runs: {arrives: pooling or starting-control, with: {index: 0..1}}
  call-recorded: {with: {index: 0..1, status: [fresh, pending, approved, started, suspended, asked]}}
  call-ended: {arrives: open-count > 0, with: {index: 0..1}}

actions:
  fire-cancel:
  fire-abort:
  fire-reply: {with: {pooled: int, held: int, status: reply-status, needs-approval: bool}}
  fire-throttled:
  fire-failed:
  fire-context-full:
  fire-budget-spent:
  fire-compacted:
  fire-authorized: {with: {pending: bool}}
  fire-pooled-done: {with: {question: bool, blocked: bool}}
  fire-submit: {with: {index: int}}
  fire-suspend: {with: {index: int}}
  fire-skip:
  fire-verdict: {with: {valid: bool}}
  fire-saved: {with: {progress: bool}}
  start-call: {with: {index: int, cut-off: bool, needs-approval: bool}}
  decide-call: {with: {index: int, decision: decision}}
  withdraw-call: {with: {index: int}}
  park-call: {with: {index: int}}
  run-call: {with: {index: int}}
  finish-call: {with: {index: int}}
  question-call: {with: {index: int}}
  suspend-call: {with: {index: int}}
  defer-call: {with: {index: int}}

on:
  cancel: [{if: not cancelled, do: cancelled = true; stopping = true; fire-cancel}, {do: cancelled = true}]
  abort: {do: stopping = true; fire-abort}
  call-recorded: ignore
  call-ended: {do: open-count = open-count - 1}
  admit:
    - {if: cancelled or status == fatal or stopping and event.index < pooled-count, do: withdraw-call(event.index)}
    - {do: run-call(event.index)}
  set-phase: [{if: event.index == 0, do: first = event.phase}, {do: second = event.phase}]

initial: idle
states:
  idle:
    on:
      ask: requesting
      compact: summarizing
      authorize: {do: next = 0, to: authorizing}
      dispatch: {do: next = 0; blocked = false; guarded = false, to: pooling}
      park: {do: park-call(0); park-call(1); open-count = 0}
      withdraw: {do: withdraw-call(0); withdraw-call(1); next = 0, to: choosing}
      drop: {do: finish-call(event.index)}
      pose: {do: defer-call(event.index)}
      save: saving

  requesting:
    on:
      respond:
        do:
          - pooled-count = event.pooled; call-count = event.pooled + event.held
          - status = event.status; guarded = event.guarded; sequential = event.sequential
        to: opening
      throttle: {do: fire-throttled, to: idle}
      fail: {do: fire-failed, to: idle}
      overflow: {do: fire-context-full, to: idle}
      overspend: {do: fire-budget-spent, to: idle}

  summarizing:
    on:
      summarized: {do: fire-compacted, to: idle}
      fail: {do: fire-failed, to: idle}

  opening:
    always:
      - if: next < pooled-count
        do: start-call(next, status == truncated, guarded); raise set-phase(next, admissible); open-count = open-count + 1; next = next + 1
      - {do: "fire-reply(pooled-count, call-count - pooled-count, status, guarded)", to: idle}

  authorizing:
    always: [{if: next < pooled-count and not stopping, to: deciding}, {do: fire-authorized(blocked), to: idle}]

  deciding:
    on:
      decided: {do: "decide-call(next, event.decision); blocked = blocked or event.decision == ask", to: awaiting-call}

  awaiting-call:
    on:
      call-recorded: {do: next = next + 1, to: authorizing}
      call-ended: {do: "open-count = open-count - 1; raise set-phase(next, inert); next = next + 1", to: authorizing}

  pooling:
    always:
      - if: next < pooled-count and (next == 0 and first == inert or next == 1 and second == inert)
        do: fire-pooled-done(false, false); next = next + 1
      - if: next < pooled-count and sequential and blocked and not stopping
        do: fire-pooled-done(false, true); next = next + 1
      - if: next < pooled-count and (batch-count == 0 or not sequential)
        do: batch-count = batch-count + 1; raise admit(next); next = next + 1
      - {if: batch-count == 0 and blocked, to: idle}
      - {if: batch-count == 0, do: next = 0, to: choosing}
    on:
      call-runs: {do: "raise set-phase(event.index, executing)"}
      tool-returns:
        - {if: event.value == output, do: "raise set-phase(event.index, inert); finish-call(event.index)"}
        - {if: event.value == tool-question, do: "raise set-phase(event.index, questioning); question-call(event.index)"}
        - {do: "raise set-phase(event.index, inert); suspend-call(event.index)"}
      call-recorded:
        - {if: event.status == asked, do: "batch-count = batch-count - 1; fire-pooled-done(true, false)"}
        - {if: event.status == suspended, do: "batch-count = batch-count - 1; blocked = true; fire-pooled-done(false, true)"}
      call-ended: {do: "open-count = open-count - 1; batch-count = batch-count - 1; fire-pooled-done(false, false)"}

  choosing:
    always:
      - {if: next == 0 and first == questioning or next == 1 and second == questioning, do: fire-suspend(next), to: awaiting-loop}
      - {if: next < pooled-count, do: next = next + 1}
      - {if: next < call-count, to: starting-control}
      - idle

  starting-control:
    entry: start-call(next, status == truncated, false); open-count = open-count + 1; raise admit(next)
    on:
      call-runs: decoding
      call-ended: {if: event.index == next, do: open-count = open-count - 1; fire-skip; next = next + 1, to: choosing}

  decoding:
    on:
      decoded:
        - {if: event.kind == submission, do: fire-submit(next), to: awaiting-loop}
        - {if: event.kind == question, do: fire-suspend(next), to: awaiting-loop}
        - {do: finish-call(next); fire-skip; next = next + 1, to: choosing}

  awaiting-loop:
    on:
      validate: validating
      settle: {do: finish-call(next); next = next + 1, to: choosing}
      hold: {do: next = next + 1, to: choosing}

  validating:
    on:
      validated:
        - {if: event.valid, do: fire-verdict(true), to: awaiting-loop}
        - {do: finish-call(next); fire-verdict(false); next = next + 1, to: choosing}

  saving:
    entry: next = 0; pooled-count = 0; call-count = 0; first = inert; second = inert; status = complete; sequential = false
    on:
      stored: {do: saved-once = true; fire-saved(event.progress), to: idle}
