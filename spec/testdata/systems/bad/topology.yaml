system: s
instances:
  boss: ../boss.yaml
  worker: {spec: ../worker.yaml, count: 2}
links:
  - {from: boss.assign, to: worker.job, route: reply}
  - {from: boss.spawn, starts: worker}
  - {from: worker.report, starts: boss}
