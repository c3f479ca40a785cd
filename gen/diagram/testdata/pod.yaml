machine: pod
doc: A Kubernetes pod with one container, a readiness probe and a liveness probe.
params: {image: string}
vars: {failures: 0..3}
timers: {readiness-period: 5s, liveness-period: 10s, backoff: 10s, grace-period: 30s}
events:
  delete:
  exited: {with: {code: 0..1}}
  evicted:
  unhealthy: {internal: true}
actions: {start-container: , add-endpoint: , remove-endpoint: , terminate: , kill: }
guards: {may-restart: }
tasks:
  pull: {with: {image: string}, fair: true}
  check-readiness: {fair: true}
  check-liveness: {fair: true}
initial: pending
states:
  pending:
    invoke: pull(image)
    on: {pull-succeeded: running, pull-failed: backing-off}
  running:
    parallel: true
    entry: [start-container, failures = 0]
    on:
      delete: terminating
      evicted: [{if: may-restart, to: backing-off}, failed]
      unhealthy: {do: kill, to: backing-off}
      exited: [{if: event.code == 0, to: succeeded}, {if: may-restart, to: backing-off}, failed]
    states:
      readiness:
        initial: unready
        states:
          unready:
            invoke: check-readiness
            on: {check-readiness-succeeded: ready, check-readiness-failed: ignore}
            after: {readiness-period: unready}
          ready:
            entry: add-endpoint
            exit: remove-endpoint
      liveness:
        initial: waiting
        states:
          waiting:
            after: {liveness-period: probing}
          probing:
            invoke: check-liveness
            on:
              check-liveness-succeeded: {do: failures = 0, to: waiting}
              check-liveness-failed:
                - {if: failures < 2, do: failures = failures + 1, to: waiting}
                - {do: raise unhealthy}
  backing-off:
    after: {backoff: pending}
  terminating:
    entry: terminate
    on: {exited: succeeded}
    after: {grace-period: {do: kill, to: failed}}
  succeeded: {final: true}
  failed: {final: true}
