system: turn
doc: An agent's loop and the calls of each reply, as the executor joins them. The first reply has up to two calls.
capacity: 6

instances:
  runner: runner.yaml
  loop: {spec: ../../loop/loop.yaml, params: {max-turns: 2, max-retries: 1, max-stalls: 0}}
  call: {spec: ../../toolcall/toolcall.yaml, count: 2, params: {idempotent: false, durable: false, stored: fresh}}

links:
  - {from: loop.ask, to: runner.ask}
  - {from: loop.compact, to: runner.compact}
  - {from: loop.authorize, to: runner.authorize}
  - {from: loop.dispatch, to: runner.dispatch}
  - {from: loop.park, to: runner.park}
  - {from: loop.withdraw-blocked, to: runner.withdraw}
  - {from: loop.validate, to: runner.validate}
  - {from: loop.commit, to: runner.settle}
  - {from: loop.turn-down, to: runner.settle}
  - {from: loop.hold-question, to: runner.hold}
  - {from: loop.drop-question, to: runner.drop}
  - {from: loop.pose-question, to: runner.pose}
  - {from: loop.save, to: runner.save}

  - {from: runner.fire-cancel, to: loop.cancel}
  - {from: runner.fire-abort, to: loop.abort, with: {err: null}}
  - {from: runner.fire-reply, to: loop.reply, with: {err: null}}
  - {from: runner.fire-throttled, to: loop.throttled, with: {err: null, delay: null}}
  - {from: runner.fire-failed, to: loop.model-failed, with: {err: null}}
  - {from: runner.fire-context-full, to: loop.context-full, with: {err: null}}
  - {from: runner.fire-budget-spent, to: loop.budget-spent, with: {err: null}}
  - {from: runner.fire-compacted, to: loop.compacted}
  - {from: runner.fire-authorized, to: loop.authorized}
  - {from: runner.fire-pooled-done, to: loop.pooled-done}
  - {from: runner.fire-submit, to: loop.submit}
  - {from: runner.fire-suspend, to: loop.suspend}
  - {from: runner.fire-skip, to: loop.skip}
  - {from: runner.fire-verdict, to: loop.verdict}
  - {from: runner.fire-saved, to: loop.saved, with: {reason: null}}

  - {from: runner.start-call, starts: call, route: {index: action.index}}
  - {from: runner.withdraw-call, to: call.cancel, route: {index: action.index}}
  - {from: runner.decide-call, to: call.decide, route: {index: action.index}, with: {reason: null}}
  - {from: runner.park-call, to: call.park, route: {index: action.index}}
  - {from: runner.question-call, to: call.question, route: {index: action.index}}
  - {from: runner.suspend-call, to: call.suspend, route: {index: action.index}}
  - {from: runner.run-call, to: call.due, route: {index: action.index}}
  - {from: runner.finish-call, to: call.finish, route: {index: action.index}, with: {ok: true, output: null, err: null}}
  - {from: runner.defer-call, to: call.defer, route: {index: action.index}}
  - {from: call.run, to: runner.call-runs, with: {index: sender}}
  - {from: call.record, to: runner.call-recorded, with: {index: sender}}
  - {from: call.answer, to: runner.call-ended, with: {index: sender}}
  - {from: call.await-answer, to: runner.call-ended, with: {index: sender}}

properties:
  every turn reaches its checkpoint: loop.reply leads to loop.saved
  no call is open during a request: never loop.ask or loop.compact while count(call.idle or call.active) > 0
  no call outlives the run: never enter loop.submitted or enter loop.suspended or enter loop.stopped or enter loop.failed while count(call.idle or call.active) > 0 and not loop.blocked
  only the posed question lacks a result: always count(call.deferred) == 0 or count(call.deferred) == 1 and (loop.saving or loop.suspended)
  a suspended run has a deferred or blocked call: always not loop.suspended or loop.blocked or count(call.deferred) == 1
  a validator runs for a running call: never loop.validate while count(call.running) == 0
  a truncated reply commits nothing: never loop.commit after loop.reply while loop.reply.status == truncated per loop.ask
  a fatal reply runs no tool: never call.run after loop.reply while loop.reply.status == fatal
  two tools can run together: reachable loop.pooling and count(call.running) == 2
  no tool runs while a call lacks a decision: never call.run while count(call.unauthorized) > 0
  no tool is running in a parked turn: never loop.park while count(call.running) > 0
  a parked turn leaves no call behind: loop.park leads to enter call.parked
  a sequential call runs alone: always not (runner.sequential and runner.pooling) or count(call.running) <= 1
  a sequential call waits for a sub-agent: never call.run while runner.sequential and runner.pooling and count(call.waiting) > 0
  a tool can run after an approval: reachable runner.pooling and count(call.running and call.needs-approval) > 0
