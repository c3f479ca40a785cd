machine: loop
doc: >
  An agent's turn loop. A turn requests a reply from the model, runs the calls in the reply
  and saves a checkpoint. Each call has its own toolcall machine. A text result counts as a submit call.

enums:
  reply-status:
    doc: >
      How a reply ended. A truncated reply reached the output token limit, a paused one
      continues in the next request, and a fatal one ends the run.
    values: [complete, truncated, paused, fatal]
  rejection:
    doc: Why a submit or suspend call has no effect.
    values: [run-ending, already-submitted, second-question]

params:
  max-turns: {type: int, default: 1, check: 1..2, doc: The maximum number of replies in this run.}
  max-retries: {type: int, check: 0..1, doc: The maximum number of consecutive retries.}
  max-stalls: {type: int, check: 0..2, doc: The number of consecutive turns without progress that ends the run. 0 is no limit.}

vars:
  turns: {type: int, check: 0..2}
  retries: {type: int, check: 0..2}
  stalls: {type: int, check: 0..2, doc: "Consecutive turns without progress, if max-stalls is set."}
  pooled: {type: int, check: 0..2, doc: Ordinary calls of this turn that have no result yet.}
  held: {type: int, check: 0..4, doc: Submissions and questions of this turn that have not been processed.}
  compactions: {type: 0..2, doc: The compactions that the next reply has needed so far.}
  compaction-due: {type: bool, doc: The last compaction has not finished.}
  blocked: {type: bool, doc: A call of this turn waits for a decision or for a suspended sub-agent.}
  committed: {type: bool, doc: A submission has become the result.}
  question: {type: bool, doc: A suspend call is waiting for the end of the turn.}
  cancelled: bool
  aborted: bool
  submit-index: {type: int, doc: The index in the reply of the submit call that is being validated.}
  suspend-index: {type: int, doc: The index in the reply of the suspend call that is waiting.}
  retry-delay: {type: time.Duration, doc: The duration for the backoff timer.}
  failure: {type: error, doc: "The first error of this turn, or the reason for its lack of progress."}
  save-failure: {type: error, doc: The error from saving the checkpoint.}

timers:
  backoff: {default: 1s, doc: The delay before a retry.}

events:
  cancel:
  reply:
    arrives: asking
    fair: true
    with:
      pooled: {type: 0..2147483647, check: 0..2}
      held: {type: 0..2147483647, check: 0..2}
      status: reply-status
      err: {type: error, doc: Set if the status is fatal.}
      needs-approval: {type: bool, default: false, doc: A call has to be approved before it runs.}
  throttled:
    doc: The request failed, and can be retried.
    arrives: asking or compacting
    with: {err: error, delay: time.Duration}
  model-failed: {arrives: asking or compacting, with: {err: error}}
  budget-spent: {doc: The request was not sent because the token budget is used up., arrives: asking, with: {err: error}}
  context-full: {doc: The conversation is too long and can be compacted., arrives: asking, with: {err: error}}
  compacted: {arrives: compacting, fair: true}
  authorized:
    doc: Each call that needs approval has been put to the policy.
    arrives: authorizing
    fair: true
    with: {pending: {type: bool, doc: A call has no decision yet.}}
  abort: {doc: The run cannot continue after this turn., arrives: dispatching or saving, with: {err: error}}
  pooled-done:
    arrives: pooling
    fair: true
    with:
      question: {type: bool, default: false, doc: "The tool returned a question, which is processed like a suspend call."}
      blocked: {type: bool, default: false, doc: "The call waits for a suspended sub-agent, its own or that of a call that it must follow."}
  submit: {fair: true, with: {index: int}}
  suspend: {with: {index: int}}
  skip: {doc: A submit or suspend call was invalid or withdrawn.}
  verdict: {arrives: validating, fair: true, with: {valid: bool}}
  saved:
    arrives: saving
    fair: true
    with:
      progress: {type: bool, default: true}
      reason: {type: error, doc: Set if the turn made no progress.}

actions:
  ask: {doc: "Sends a request to the model, or replays the reply of a checkpoint's open turn."}
  compact: {doc: Replaces older turns with a summary., with: {keep-recent: bool}}
  authorize: {doc: Gets a decision for each call that needs one.}
  park: {doc: Leaves the turn open for a later run.}
  withdraw-blocked: {doc: Answers each blocked call with an error.}
  dispatch: {doc: Runs the reply's calls., with: {status: reply-status}}
  remind: {doc: Appends the reply and a message that names the submit tool., with: {status: reply-status}}
  continue-reply: {doc: Appends a paused reply so that the next request continues it.}
  validate: {with: {index: int}}
  commit: {with: {index: int}}
  turn-down: {doc: Answers a submit or suspend call with an error., with: {index: int, reason: rejection}}
  hold-question:
  drop-question: {with: {index: int}}
  pose-question: {with: {index: int}}
  save:

on:
  cancel: {do: cancelled = true}
  throttled:
    - {if: cancelled, do: failure = event.err, to: stopped}
    - {if: retries < max-retries, do: failure = event.err; retry-delay = event.delay; retries = retries + 1, to: backing-off}
    - {do: failure = event.err, to: failed}
  model-failed:
    - {if: cancelled, do: failure = event.err, to: stopped}
    - {do: failure = event.err, to: failed}

initial: asking
states:
  asking:
    entry: ask
    on:
      reply:
        - if: event.pooled > 0 and event.needs-approval and (event.status == complete or event.status == paused)
          do: turns = turns + 1; failure = event.err; pooled = event.pooled; held = event.held
          to: authorizing
        - if: event.pooled + event.held > 0
          do:
            - turns = turns + 1; aborted = event.status == fatal; failure = event.err
            - pooled = event.pooled; held = event.held; dispatch(event.status)
          to: dispatching
        - if: event.status == paused
          do: turns = turns + 1; failure = event.err; continue-reply
          to: saving
        - do: turns = turns + 1; aborted = event.status == fatal; failure = event.err; remind(event.status)
          to: saving
      budget-spent:
        - {if: cancelled, to: stopped}
        - {do: failure = event.err, to: over-budget}
      context-full:
        - {if: cancelled, do: failure = event.err, to: stopped}
        - {if: compactions < 2, do: compactions = compactions + 1; compaction-due = true, to: compacting}
        - {do: failure = event.err, to: failed}

  compacting:
    entry: compact(compactions == 1)
    on:
      compacted:
        - {if: cancelled, to: stopped}
        - {do: compaction-due = false, to: asking}

  backing-off:
    on: {cancel: stopped}
    after:
      backoff: [{if: compaction-due, to: compacting}, asking]

  dispatching:
    initial: pooling
    entry: compactions = 0
    on:
      abort:
        - {if: not aborted, do: aborted = true; failure = event.err}
        - ignore
    states:
      authorizing:
        doc: No call of the turn runs until all of them have a decision.
        entry: authorize
        on:
          authorized:
            - {if: event.pending and not cancelled and not aborted, do: blocked = true; pooled = 0; held = 0; park, to: saving}
            - {do: dispatch(complete), to: pooling}

      pooling:
        doc: Ordinary calls run concurrently.
        on:
          pooled-done:
            - {if: event.question, do: pooled = pooled - 1; held = held + 1}
            - {if: event.blocked, do: pooled = pooled - 1; blocked = true}
            - {do: pooled = pooled - 1}
        always:
          - {if: pooled == 0 and blocked and (cancelled or aborted), do: blocked = false; withdraw-blocked, to: holding}
          - {if: pooled == 0 and blocked, do: held = 0; park, to: saving}
          - {if: pooled == 0, to: holding}

      holding:
        doc: Submit and suspend calls are processed one at a time. A valid submission takes precedence over a question.
        on:
          submit:
            - {if: committed, do: "held = held - 1; turn-down(event.index, already-submitted)"}
            - {if: cancelled or aborted, do: "held = held - 1; turn-down(event.index, run-ending)"}
            - {do: held = held - 1; submit-index = event.index, to: validating}
          suspend:
            - {if: question, do: "held = held - 1; turn-down(event.index, second-question)"}
            - {do: held = held - 1; question = true; suspend-index = event.index; hold-question}
          skip: {do: held = held - 1}
        always:
          - {if: held == 0 and question and (committed or cancelled or aborted), do: question = false; drop-question(suspend-index), to: saving}
          - {if: held == 0 and question, do: pose-question(suspend-index), to: saving}
          - {if: held == 0, to: saving}

      validating:
        entry: validate(submit-index)
        on:
          verdict:
            - {if: not event.valid, to: holding}
            - {if: cancelled or aborted, do: "turn-down(submit-index, run-ending)", to: holding}
            - {do: committed = true; commit(submit-index), to: holding}

  saving:
    entry: retries = 0; compactions = 0; save
    on:
      abort: {do: aborted = true; save-failure = event.err}
      saved:
        - {if: committed, to: submitted}
        - {if: question or blocked, to: suspended}
        - {if: cancelled, to: stopped}
        - {if: aborted, to: failed}
        - {if: turns >= max-turns, do: failure = event.reason, to: exhausted}
        - {if: event.progress or max-stalls == 0, do: stalls = 0, to: asking}
        - {if: stalls + 1 < max-stalls, do: stalls = stalls + 1, to: asking}
        - {do: stalls = stalls + 1; failure = event.reason, to: stalled}

  submitted: {final: true}
  suspended: {final: true, doc: The run waits for an answer or a decision. It has not failed.}
  stopped: {final: true, doc: The caller cancelled.}
  exhausted: {final: true, doc: The run used max-turns turns.}
  stalled: {final: true, doc: The last max-stalls turns made no progress.}
  over-budget: {final: true, doc: The token budget is used up.}
  failed: {final: true}

properties:
  only a valid submission commits: verdict while verdict.valid before commit per submit
  there is one result: commit at most once
  a result ends the run: commit leads to enter submitted
  submitted requires a result: commit before enter submitted
  nothing starts or commits after a cancel: never ask or compact or validate or commit or pose-question or park after cancel
  nothing starts or commits after an abort: never ask or compact or validate or commit or pose-question or park after abort
  nothing starts or commits after a fatal reply: never ask or compact or validate or commit or pose-question or park after reply while reply.status == fatal
  a cancel ends the run: cancel leads to enter stopped or enter submitted or enter suspended
  a tool's abort fails the run: abort while pooling leads to enter failed or enter stopped
  a tool's question is processed: pooled-done while pooled-done.question leads to suspend or submit or skip or park
  a fatal reply fails the run: reply while reply.status == fatal leads to enter failed or enter stopped
  submit and suspend wait for the pool: never validate or hold-question while pooled > 0
  a turn ends only when every call is processed: never save while pooled > 0 or held > 0
  a reply's calls are run: reply while reply.pooled + reply.held > 0 leads to dispatch or park
  a reply's control calls are processed: reply while reply.held > 0 leads to submit or suspend or skip or park
  a reply uses a turn: never save while turns == 0
  a reply with no call gets a reminder: reply while reply.pooled + reply.held == 0 and reply.status != paused leads to remind
  a paused reply is continued: reply while reply.pooled + reply.held == 0 and reply.status == paused leads to continue-reply
  a paused reply gets no reminder: never remind after reply while reply.status == paused per ask
  only a paused reply is continued: reply while reply.status == paused before continue-reply per ask
  every turn is saved: reply leads to save
  a turn is saved before the next: reply at most once per saved
  one question is held at a time: hold-question at most once per reply
  a held question is resolved: hold-question leads to pose-question or drop-question
  a held question is resolved once: pose-question or drop-question at most once per reply
  a question suspends the run, even on the last turn: pose-question leads to enter suspended
  suspended requires a question or a blocked call: pose-question or park before enter suspended
  a result and a question exclude each other: never pose-question after commit
  turns are limited: always turns <= max-turns or turns <= 1
  retries are limited: always retries <= max-retries or retries == 0
  turns without progress are limited: never ask while max-stalls > 0 and stalls >= max-stalls
  a turn without progress is counted: never ask while max-stalls > 0 and stalls == 0 after saved while not saved.progress per saved
  progress resets the count: never ask while stalls > 0 after saved while saved.progress per saved
  stalled requires a turn without progress: saved while not saved.progress before enter stalled per ask
  stalled requires the full count: never enter stalled while stalls < max-stalls or max-stalls == 0
  the backoff ends: enter backing-off leads to ask or compact or cancel within backoff
  a failed request is not retried: never ask or compact after model-failed
  a throttled request can be retried: reachable backing-off
  stopped requires a cancel: cancel before enter stopped
  exhausted requires every turn to be used: never enter exhausted while turns < max-turns
  no call is dispatched before the decisions: >-
    never dispatch after reply while reply.pooled > 0 and reply.needs-approval and reply.status == complete per authorized
  no call is dispatched while one is pending: never dispatch while not cancelled and not aborted after authorized while authorized.pending
  a pending call suspends the run: authorized while authorized.pending and not cancelled and not aborted leads to enter suspended
  a blocked call is parked or withdrawn: pooled-done while pooled-done.blocked and not pooled-done.question leads to park or withdraw-blocked
  nothing commits while a call is blocked: never validate or commit or pose-question while blocked
  a parked turn suspends the run, even if it is the last: park leads to enter suspended
  no request follows the end of the budget: never ask or compact after budget-spent
  over-budget requires a spent budget: budget-spent before enter over-budget
  compaction waits for every result: never compact while pooled > 0 or held > 0 or blocked or question
  a full context is compacted: context-full while compactions < 2 and not cancelled leads to compact
  no request precedes the end of a compaction: never ask after context-full per compacted
  compactions are limited: compacted at most 2 times per reply
  decisions are requested in each turn that has them: authorize before authorized per ask
  a reply's ordinary calls are awaited: reply while reply.pooled > 0 leads to pooled-done or park
