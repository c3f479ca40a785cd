machine: runner
doc: Runs jobs, and publishes the exit code of each.
vars:
  code: {type: 0..1, doc: The latest exit code.}
  is-paused: bool
events:
  submit: {doc: Asks for a job to run.}
  pause:
  exit: {arrives: running, with: {code: 0..1}, doc: The job's process has exited.}
  drained: {arrives: draining, fair: true}
timers:
  backoff: {default: 1s, doc: The delay before a retry.}
actions:
  spawn: {doc: Starts the job's process.}
  publish: {with: {code: 0..1}}
initial: up
states:
  up:
    doc: Accepts requests.
    initial: idle
    on:
      pause: {do: is-paused = not is-paused}
    states:
      idle:
        on:
          submit: {if: not is-paused, to: running}
      running:
        doc: A job's process is alive.
        entry: spawn
        on:
          exit: {do: code = event.code, to: draining, doc: Output may still be buffered.}
      draining:
        on: {drained: published}
      published:
        entry: publish(code)
        always:
          - {if: code == 0, to: idle}
          - {to: backing-off}
      backing-off:
        after: {backoff: idle}
properties:
  every exit is published: exit leads to publish
