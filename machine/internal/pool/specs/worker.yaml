machine: worker
enums:
  urgency: [high, medium, low]
params:
  priority: {type: urgency, default: low}
vars:
  last-level: urgency
timers:
  lifetime: 1s
events:
  job: {with: {size: 1..4, level: urgency, body: "[]byte"}}
  quit:
  acknowledged:
actions:
  report: {with: {body: "[]byte"}}
  exit:
initial: running
states:
  running:
    on:
      job: {do: [last-level = event.level, report(event.body)]}
      quit: exited
    after: {lifetime: exited}
  exited: {final: true, entry: exit}
