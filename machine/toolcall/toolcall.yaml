machine: toolcall
doc: One call that a model made, from its approval to its one result. A later run can continue it from its recorded status.

enums:
  outcome:
    doc: The kind of result that the model receives.
    values: [returned, failed, truncated, withdrawn, denied, interrupted]
  decision: [allow, deny, ask]
  status:
    doc: What a checkpoint says of a call that has no result.
    values: [fresh, pending, approved, started, suspended, asked]

params:
  cut-off: {type: bool, doc: The reply that contains the call reached the output token limit.}
  needs-approval: bool
  idempotent: bool
  durable: {type: bool, doc: The run saves checkpoints.}
  stored: {type: status, doc: The status that an earlier run recorded.}

vars:
  output: {type: string, doc: "The tool's output, or the reason for a denial."}
  failure: {type: error, doc: The tool's error.}

events:
  cancel:
  park: {doc: The run is suspended with its turn open.}
  decide: {arrives: unauthorized, fair: event.decision != ask, with: {decision: decision, reason: string}}
  due: {doc: The call has reached the front of the queue., arrives: queued, fair: true}
  saved: {arrives: starting, fair: true}
  finish:
    doc: The tool has returned or panicked.
    arrives: running or asking
    fair: true
    with: {ok: bool, output: string, err: error}
  question: {doc: The tool has returned a question., arrives: running}
  suspend: {doc: The tool has returned the suspension of a sub-agent., arrives: running}
  defer: {doc: The call is a question that suspends the run., arrives: running or asking}

actions:
  record: {doc: Sets the call's status for later checkpoints., with: {status: status}}
  run:
  answer: {with: {outcome: outcome}}
  await-answer: {doc: Leaves the result empty until the run is resumed.}

initial: restoring
states:
  restoring:
    always:
      - {if: stored == started and not idempotent, do: answer(interrupted), to: answered}
      - {if: stored == asked, to: asking}
      - {if: stored == pending or stored == fresh and needs-approval, to: unauthorized}
      - queued

  idle:
    initial: queued
    on:
      park: parked
      cancel:
        - {if: waiting or stored == started or stored == suspended, do: answer(interrupted), to: answered}
        - {do: answer(withdrawn), to: answered}
    states:
      unauthorized:
        on:
          decide:
            - {if: event.decision == allow, do: record(approved), to: queued}
            - {if: event.decision == deny, do: output = event.reason; answer(denied), to: answered}
            - {do: record(pending)}
      queued:
        on:
          due:
            - {if: cut-off, do: answer(truncated), to: answered}
            - {if: durable, do: record(started), to: starting}
            - {do: record(started), to: running}
      starting:
        doc: The checkpoint that says that the call has started is being saved.
        on: {saved: running}
      waiting:
        doc: A sub-agent of the tool is suspended.

  active:
    initial: running
    on:
      cancel: ignore
      finish:
        - {if: event.ok, do: output = event.output; answer(returned), to: answered}
        - {do: failure = event.err; answer(failed), to: answered}
      defer: {do: await-answer, to: deferred}
    states:
      running:
        entry: run
        on:
          question: {do: record(asked), to: asking}
          suspend: {do: record(suspended), to: waiting}
      asking:
        on: {park: parked}

  answered: {final: true}
  deferred: {final: true}
  parked: {final: true}

properties:
  every call gets a result or waits: enter restoring leads to answer or await-answer or enter waiting or enter parked
  a call gets only one result: answer or await-answer at most once
  a tool runs once: run at most once
  a tool runs only when it is due: due before run
  a cancelled call never starts: never run after cancel
  a truncated call never runs: never run while cut-off
  a started tool is awaited: never answer while running and answer.outcome != returned and answer.outcome != failed
  only a tool that returned is a success: finish while finish.ok before answer while answer.outcome == returned
  a complete call can run: reachable running
  no call runs unapproved: decide while decide.decision == allow before run while stored == pending or stored == fresh and needs-approval
  no unapproved call is recorded as more than pending: >-
    decide while decide.decision == allow before
    record while record.status != pending and (stored == pending or stored == fresh and needs-approval)
  a denied call never runs: never run after decide while decide.decision == deny
  only a denied call is reported as denied: decide while decide.decision == deny before answer while answer.outcome == denied
  a call without a decision is recorded as pending: decide while decide.decision == ask leads to record while record.status == pending
  a start is recorded before the tool runs: record while record.status == started before run
  a start is saved before the tool runs: saved before run while durable
  only an idempotent tool runs again after a crash: never run while stored == started and not idempotent
  a tool that asked a question never runs again: never run while stored == asked
  a call that had started is never reported as not run: >-
    never answer while answer.outcome == withdrawn and (waiting or stored == started or stored == suspended)
  a resume interrupts only a started call that is not idempotent: never answer while restoring and (idempotent or stored != started)
  only a call that needs a decision waits for one: never enter unauthorized while stored != pending and not needs-approval
  an approval is recorded: decide while decide.decision == allow leads to record while record.status == approved
  a question is recorded: question leads to record while record.status == asked
  a suspension is recorded: suspend leads to record while record.status == suspended
  waiting requires a suspension: suspend before enter waiting
  parked requires a suspended run: park before enter parked
  deferred requires a posed question: defer before enter deferred
