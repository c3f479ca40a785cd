system: pool
doc: Uses every key.
capacity: 2
instances:
  boss: boss.yaml
  worker: {spec: worker.yaml, count: 2, params: {retries: 2}, doc: A group.}
links:
  - {from: boss.spawn, starts: worker, route: any}
  - {from: boss.assign, to: worker.job, route: {index: action.id}, lossy: true, duplicates: true, unordered: true, doc: A link.}
  - {from: worker.report, to: boss.report, with: {who: sender}, route: reply}
properties:
  one is busy: always count(worker.busy) <= 1
  quoted: "for each worker: worker.job while worker.job.id == 1 leads to enter worker.idle within worker.tick"
  nested:
    for each worker: worker.job leads to worker.report
  for each worker: reachable worker.busy
