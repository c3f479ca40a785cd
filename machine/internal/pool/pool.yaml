system: pool
doc: A fixture for generated wiring, with every route, restarts, a self link and each kind of value.
capacity: 64

instances:
  manager: {spec: specs/manager.yaml, params: {label: fixed}}
  worker: {spec: specs/worker.yaml, count: 2}

links:
  - {from: manager.spawn, starts: worker, route: any, with: {priority: high}}
  - {from: manager.assign, to: worker.job, route: any, with: {size: action.size + 1}}
  - {from: manager.evict, to: worker.quit, route: {index: action.member}}
  - {from: manager.evict-all, to: worker.quit}
  - {from: manager.acknowledge, to: worker.acknowledged, route: reply}
  - {from: manager.acknowledge, to: manager.counted}
  - {from: worker.report, to: manager.reported, with: {member: sender}}
  - {from: worker.exit, to: manager.exited}
