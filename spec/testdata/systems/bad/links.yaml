system: s
instances:
  boss: ../boss.yaml
  worker: {spec: ../worker.yaml, count: 2}
  fixed: {spec: ../worker.yaml, params: {retries: 1}}
links:
  - boss.assign
  - {from: boss.assign}
  - {from: boss.assign, to: worker.job, starts: worker}
  - {from: assign, to: worker.job}
  - {from: bos.assign, to: worker.job}
  - {from: boss.asign, to: worker.job}
  - {from: boss.report, to: worker.job}
  - {from: [boss.assign], to: worker.job}
  - {from: boss.assign, to: "worker[0].job"}
  - {from: boss.assign, to: worker.job twice}
  - {from: boss.spawn, to: worker.inner}
  - {from: boss.spawn, to: worker.load-succeeded}
  - {from: boss.spawn, starts: worker, lossy: true, duplicates: true, unordered: true}
  - {from: boss.spawn, starts: fixed, with: {retries: 2}}
  - {from: boss.assign, to: worker.job, lossy: maybe}
  - {from: boss.assign, to: worker.job, route: first}
  - {from: boss.assign, to: worker.job, route: [all]}
  - {from: boss.assign, to: worker.job, route: {}}
  - {from: boss.assign, to: worker.job, route: {index: action.colour}}
