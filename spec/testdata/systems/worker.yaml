machine: worker
enums: {shade: [red, green]}
params: {retries: {type: 0..3, default: 1}}
timers: {tick: 1s}
events:
  job: {with: {id: 0..3}}
  paint: {with: {colour: shade}}
  inner: {internal: true}
tasks: {load: }
actions:
  report:
initial: idle
states:
  idle: {on: {job: busy}}
  busy: {after: {tick: idle}}
