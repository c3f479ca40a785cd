machine: order
doc: >
  An unproved successor of the conformance suite's order. It lacks the state held and the action
  record, its timer's step fails, and its task has a result that can be out of range.
upgrades-from: [../order/order.yaml]

vars:
  count: 0..1

timers:
  tick: 1h

events:
  add:
  measure:

tasks:
  weigh: {returns: {grams: 1..1000, label: string}}

initial: placed
states:
  placed:
    on:
      add: {do: count = count + 1}
      measure: weighing
    after:
      tick: {do: count = count + 1}
  weighing:
    invoke: weigh
    on:
      weigh-succeeded: weighed
      weigh-failed: rejected
  weighed: {final: true}
  rejected: {final: true}
  cancelled: {final: true}

properties:
  only earlier versions cancel: always not cancelled
