system: s
instances:
  boss: ../boss.yaml
  worker: {spec: ../worker.yaml, count: 2}
  other: {spec: ../worker.yaml, count: 2}
properties:
  unqualified: always open
  unknown state: always boss.opne
  group: always worker.idle
  member: always worker[0].idle
  timer: boss.assign leads to boss.report within worker.tick
  unknown group: "for each wroker: always worker.idle"
  no colon: for each worker always worker.idle
  unknown field: never worker.job while worker.job.di == 1
  other field: never boss.assign while worker.job.id == 1
  counted field: never worker.job while count(worker.job.id == 1) > 0
  nested count: always count(count(worker.idle) > 0) > 0
  constant count: always count(true) > 0
  two groups: always count(worker.idle and other.idle) > 0
