machine: boss
enums: {colour: [red, green, blue]}
params: {limit: {type: 0..3, default: 1}}
timers: {tick: 1s}
events:
  report: {arrives: true, with: {who: 0..1}}
actions:
  assign: {with: {id: 0..3, colour: colour, payload: string}}
  spawn:
on: {report: ignore}
initial: open
states:
  open: {after: {tick: open}}
