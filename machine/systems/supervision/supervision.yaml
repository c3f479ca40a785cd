system: supervision
doc: A supervisor and the child processes that it starts, as transport.Supervisor joins them.

instances:
  supervisor: {spec: ../../supervisor/supervisor.yaml, params: {max-restarts: 2}}
  handle: handle.yaml
  child: ../../child/child.yaml

links:
  - {from: supervisor.spawn, starts: handle}
  - {from: supervisor.spawn, starts: child}
  - {from: supervisor.close-process, to: handle.close}
  - {from: handle.close-child, to: child.close}
  - {from: child.report-ready, to: handle.ready}
  - {from: child.report-spawn-failure, to: handle.not-spawned}
  - {from: child.publish, to: handle.published}
  - {from: handle.return-process, to: supervisor.spawned}
  - {from: handle.return-error, to: supervisor.spawn-failed}
  - {from: handle.return-exit, to: supervisor.closed}

properties:
  no process outlives the supervisor: always not ((supervisor.finished or supervisor.stopped or supervisor.fatal) and (child.starting or child.started))
  no process runs during the backoff: always not (supervisor.restarting and child.started)
  a session gets only a ready process: child.report-ready before supervisor.run-session per supervisor.spawn
  a process that is not ready is never retried: never supervisor.spawn after child.report-stall or child.report-probe-failure
  every spawn returns: supervisor.spawn leads to supervisor.spawned or supervisor.spawn-failed
  a session's end ends its process: supervisor.session-ended while child.started leads to child.publish
  a crash can be retried: reachable supervisor.restarting and child.verdict == crashed
