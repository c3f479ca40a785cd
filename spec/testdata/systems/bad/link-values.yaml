system: s
instances:
  boss: ../boss.yaml
  worker: {spec: ../worker.yaml, count: 2}
links:
  - {from: boss.spawn, to: worker.job}
  - {from: boss.assign, to: worker.paint}
  - {from: boss.assign, to: worker.paint, with: {colour: blue}}
  - {from: boss.assign, to: worker.job, with: {di: 1}}
  - {from: boss.assign, to: worker.job, with: {id: action.payload}}
  - {from: boss.assign, to: worker.job, with: {id: true}}
  - {from: boss.assign, to: worker.job, with: {id: action.di}}
  - {from: boss.assign, to: worker.job, with: {id: limit}}
