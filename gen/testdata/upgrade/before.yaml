# after.yaml changes this in each way that an upgrade handles.
machine: job
params: {limit: 0..3, removed-param: bool}
vars: {count: 0..3, mode: [slow, fast, turbo], flag: bool, removed-var: bool}
timers: {deadline: 1m, reminder: 1s, removed-timer: 1s}
events: {next: , pause: , set: {with: {count: 0..3, mode: [slow, fast, turbo], flag: bool}}}
tasks: {fetch: {with: {size: 0..3}}, removed-task: }
initial: active
on:
  set: {do: count = event.count; mode = event.mode; flag = event.flag}
states:
  idle: {on: {next: back, pause: obsolete}, after: {removed-timer: ignore}}
  obsolete: {on: {next: idle}}
  active:
    initial: fetching
    after: {deadline: idle, reminder: ignore}
    on: {pause: idle}
    states:
      back: {history: deep}
      queued: {on: {next: held}}
      held: {invoke: removed-task, on: {next: fetching}}
      fetching:
        invoke: fetch(count)
        on: {fetch-succeeded: ignore, fetch-failed: ignore, next: checking}
      checking: {on: {next: queued}}
