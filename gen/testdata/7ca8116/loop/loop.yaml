machine: loop
doc: >
  An agent's turn loop. A turn asks the model, runs the calls in its reply and saves a
  checkpoint. Each call has a toolcall machine of its own.

params:
  max-turns: {type: int, default: 1, check: 1..2, doc: How many replies this run may ask for.}
  max-retries: {type: int, check: 0..2, doc: How many times in a row to ask again.}

vars:
  turns: {type: int, check: 0..2}
  retries: {type: int, check: 0..2}
  pooled: {type: int, check: 0..2, doc: Ordinary calls of this turn that have no result yet.}
  held: {type: int, check: 0..2, doc: Submit and suspend calls of this turn that have not been dealt with.}
  committed: {type: bool, doc: A submission has become the result.}
  question: {type: bool, doc: A suspend call is waiting for the end of the turn.}
  cancelled: bool
  aborted: bool

timers:
  backoff: {default: 1s, doc: The pause before asking again.}

events:
  cancel:
  reply:
    arrives: asking
    fair: true
    with: {pooled: {type: int, check: 0..2}, held: {type: int, check: 0..2}}
  throttled: {doc: The model is rate-limited or overloaded., arrives: asking}
  model-failed: {arrives: asking}
  abort: {doc: The run cannot go on past this turn., arrives: dispatching or saving}
  pooled-done: {arrives: pooling, fair: true}
  submit: {fair: true}
  suspend:
  skip: {doc: A submit or suspend call was answered without being acted on.}
  verdict: {arrives: validating, fair: true, with: {valid: bool}}
  saved: {arrives: saving, fair: true}

actions:
  ask:
  dispatch: {doc: Runs the reply's calls.}
  remind: {doc: Tells the model how to finish.}
  validate:
  commit:
  turn-down: {doc: Answers a submit or suspend call with an error.}
  hold-question:
  drop-question:
  pose-question:
  save:

on:
  cancel: {do: cancelled = true}

initial: asking
states:
  asking:
    entry: ask
    on:
      reply:
        - {if: event.pooled + event.held == 0, do: turns = turns + 1; remind, to: saving}
        - {do: turns = turns + 1; pooled = event.pooled; held = event.held; dispatch, to: dispatching}
      throttled:
        - {if: cancelled, to: stopped}
        - {if: retries < max-retries, do: retries = retries + 1, to: backing-off}
        - failed
      model-failed: [{if: cancelled, to: stopped}, failed]

  backing-off:
    on: {cancel: stopped}
    after: {backoff: asking}

  dispatching:
    initial: pooling
    on:
      abort: {do: aborted = true}
    states:
      pooling:
        doc: Ordinary calls run side by side.
        on:
          pooled-done: {do: pooled = pooled - 1}
        always:
          - {if: pooled == 0, to: holding}

      holding:
        doc: Submit and suspend calls are taken one at a time. A valid submission beats a question.
        on:
          submit:
            - {if: committed or cancelled or aborted, do: held = held - 1; turn-down}
            - {do: held = held - 1, to: validating}
          suspend:
            - {if: question, do: held = held - 1; turn-down}
            - {do: held = held - 1; question = true; hold-question}
          skip: {do: held = held - 1}
        always:
          - {if: held == 0 and question and (committed or cancelled or aborted), do: question = false; drop-question, to: saving}
          - {if: held == 0 and question, do: pose-question, to: saving}
          - {if: held == 0, to: saving}

      validating:
        entry: validate
        on:
          verdict:
            - {if: not event.valid, to: holding}
            - {if: cancelled or aborted, do: turn-down, to: holding}
            - {do: committed = true; commit, to: holding}

  saving:
    entry: retries = 0; save
    on:
      abort: {do: aborted = true}
      saved:
        - {if: committed, to: submitted}
        - {if: question, to: suspended}
        - {if: cancelled, to: stopped}
        - {if: aborted, to: failed}
        - {if: turns >= max-turns, to: exhausted}
        - asking

  submitted: {final: true}
  suspended: {final: true, doc: The run waits for an answer. It has not failed.}
  stopped: {final: true, doc: The caller cancelled.}
  exhausted: {final: true, doc: No turn is left.}
  failed: {final: true}

properties:
  only a valid submission commits: verdict while verdict.valid before commit per submit
  there is one result: commit at most once
  a result ends the run: commit leads to enter submitted
  only a result does so: commit before enter submitted
  nothing starts or commits after a cancel: never ask or validate or commit or pose-question after cancel
  nor after an abort: never ask or validate or commit or pose-question after abort
  a cancel ends it: cancel leads to enter stopped or enter submitted or enter suspended
  submit and suspend wait for the pool: never validate or hold-question while pooled > 0
  a turn ends only when every call is dealt with: never save while pooled > 0 or held > 0
  a reply's calls are run: reply while reply.pooled + reply.held > 0 leads to dispatch
  a reply with no call earns a reminder: reply while reply.pooled + reply.held == 0 leads to remind
  every turn is saved: reply leads to save
  and saved before the next: reply at most once per saved
  one question is held at a time: hold-question at most once per reply
  a held question is settled: hold-question leads to pose-question or drop-question
  and settled once: pose-question or drop-question at most once per reply
  a question suspends the run, even on the last turn: pose-question leads to enter suspended
  only a question does so: pose-question before enter suspended
  a result and a question exclude each other: never pose-question after commit
  turns are capped: always turns <= max-turns
  retries are capped: always retries <= max-retries
  the backoff ends: enter backing-off leads to ask or cancel within backoff
  a failed request is not retried: never ask after model-failed
  a throttled one can be: reachable backing-off
  only a cancel stops it: cancel before enter stopped
  every turn is used before giving up: never enter exhausted while turns < max-turns
