system: s
capacity: 65537
instances:
  enter: ../boss.yaml
  empty: {count: 2}
  absent: absent.yaml
  list: {spec: [a]}
  broken: ../broken.yaml
  nested: ../every-key.yaml
  many: {spec: ../worker.yaml, count: 1025}
  words: {spec: ../worker.yaml, count: two, size: 2}
  boss: {spec: ../boss.yaml, params: {limt: 1, limit: 4}}
  other: {spec: ../boss.yaml, params: {limit: [1]}}
links:
  - {from: broken.go, to: boss.report}
