machine: manager
params:
  label: string
vars:
  live-count: 0..2
  last-member: 0..1
events:
  grow:
  submit: {with: {size: 0..3, level: [low, high], body: "[]byte"}}
  remove: {with: {member: 0..1}}
  clear:
  misroute: {with: {confirmed: bool}}
  reported: {arrives: true, with: {member: 0..1, body: "[]byte"}}
  counted: {arrives: true}
  exited: {arrives: true}
actions:
  spawn:
  assign: {with: {size: 0..3, level: [low, high], body: "[]byte"}}
  evict: {with: {member: int}}
  evict-all:
  acknowledge:
  publish: {with: {body: "[]byte"}}
initial: running
states:
  running:
    on:
      grow: {if: live-count < 2, do: [live-count = live-count + 1, spawn]}
      submit: {do: "assign(event.size, event.level, event.body)"}
      remove: {do: evict(event.member)}
      clear: {do: evict-all}
      misroute: {if: event.confirmed, do: evict(2)}
      reported: {do: [last-member = event.member, acknowledge, publish(event.body)]}
      counted: {do: last-member = 0}
      exited: {do: live-count = live-count - 1}
