machine: toolcall
doc: One call that a model made, from the queue to its one result.

enums:
  outcome:
    doc: What the model is told.
    values: [returned, failed, truncated, withdrawn]

params:
  cut-off: {type: bool, doc: The reply that held the call ran into the token limit.}

events:
  cancel:
  due: {doc: The call has reached the front of the queue., arrives: queued, fair: true}
  finish:
    doc: The tool has returned, or panicked.
    arrives: running
    fair: true
    with: {ok: bool}
  defer: {doc: The call is a question that suspends the run., arrives: running}

actions:
  run:
  answer: {with: {outcome: outcome}}
  await-answer: {doc: Leaves the result to whoever resumes the run.}

initial: queued
states:
  queued:
    on:
      cancel: {do: answer(withdrawn), to: answered}
      due:
        - {if: cut-off, do: answer(truncated), to: answered}
        - running

  running:
    entry: run
    on:
      cancel: ignore
      finish:
        - {if: event.ok, do: answer(returned), to: answered}
        - {do: answer(failed), to: answered}
      defer: {do: await-answer, to: deferred}

  answered: {final: true}
  deferred: {final: true}

properties:
  every call gets a result: enter queued leads to answer or await-answer
  and only one: answer or await-answer at most once
  a tool runs once: run at most once
  a tool waits for its turn: due before run
  a cancelled call never starts: never run after cancel
  a call that was cut off never runs: never run while cut-off
  a started tool is waited for: never answer while running and answer.outcome != returned and answer.outcome != failed
  only a tool that returned is a success: finish while finish.ok before answer while answer.outcome == returned
  a whole call can run: reachable running
