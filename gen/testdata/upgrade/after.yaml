machine: job
params: {maximum: {type: 0..2, renamed-from: limit}, new-param: {type: 0..3, default: 2}}
vars: {total: {type: 0..5, renamed-from: count}, mode: [fast, slow], flag: bool, new-var: {type: 0..5, default: 1}}
timers: {expiry: {default: 1m, renamed-from: deadline}, reminder: 1s, new-timer: 1s, region-timer: 1s}
events: {next: }
actions: {announce: {with: {total: 0..5}}}
guards: {is-done: }
tasks: {fetch: {with: {size: 0..1}}, new-task: {with: {size: 0..2}}}
initial: idle
states:
  idle:
    invoke: new-task(total)
    after: {new-timer: ignore}
    always: {if: flag and total == 1, to: active}
  active:
    initial: waiting
    after: {expiry: idle, reminder: ignore}
    states:
      resume: {history: deep, renamed-from: back}
      waiting: {renamed-from: [queued, held], on: {next: fetching}}
      fetching: {invoke: fetch(total), on: {next: checking}}
      checking:
        parallel: true
        on-done: waiting
        states:
          audit:
            initial: auditing
            states:
              auditing: {entry: announce(total); new-var = total, after: {region-timer: audited}, always: {if: is-done, to: audited}}
              audited: {final: true}
properties:
  fast has no flag: always mode == slow or not flag
