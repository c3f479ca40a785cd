machine: order
doc: >
  A fixture for the runtime's tests of snapshots and arithmetic. It is the second
  version of a spec; testdata/order-before-upgrade.json is a snapshot of the first.

params:
  limit: {type: int, check: 0..10, default: 10, renamed-from: quota}
  express: bool
  api-key: {type: string, renamed-from: password}
  currency: {type: string, persist: true}

vars:
  amount: {type: int, check: 0..10, renamed-from: sum}
  attempts: {type: 0..3, default: 1}
  credit: int

timers:
  authorization: {default: 7d, renamed-from: hold}
  reminder: 1d

events:
  add: {with: {n: {type: int, check: 0..1}}}
  refund: {with: {n: int}}
  authorize:
  capture:

actions:
  charge: {with: {amount: int}}
  notify:
  void:
  screen:

initial: open
states:
  open:
    renamed-from: [draft, cart]
    on:
      add: {if: event.n >= 0 and amount + event.n <= limit, do: amount = amount + event.n}
      refund: {do: credit = credit + event.n}
      authorize: processing
  processing:
    parallel: true
    states:
      payment:
        initial: authorized
        states:
          authorized:
            renamed-from: reserved
            on:
              capture: {do: charge(amount), to: captured}
            after:
              authorization: {do: void, to: expired}
              reminder: {do: notify}
      review:
        initial: screening
        states:
          screening:
            entry: screen
  captured: {final: true}
  expired: {final: true}

properties:
  within the limit: always amount <= limit
