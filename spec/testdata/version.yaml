# Every feature that a version depends on. TestVersionIsStableAcrossReleases pins its digest, so do not edit it.
machine: order
params:
  account: {type: string, default: sandbox, persist: true}
  timeout: {type: time.Duration, default: 5s}
vars:
  paid: bool
  count: 0..3
  priority: [low, high]
  cause: error
  tags: "map[string]*net/url.URL"
timers: {expiry: 1m, poll: 1s}
events:
  pay: {arrives: open, with: {amount: int}}
  cancel:
  retry: {internal: true, with: {attempt: int}}
actions:
  ship: {with: {account: string, urgent: bool}}
guards:
  is-fraud: {with: {sum: int}}
tasks:
  charge: {with: {items: int}, returns: {receipt: string}}
initial: open
on:
  cancel: [{if: paid, to: closed}, ignore]
states:
  open:
    parallel: true
    on-done: closed
    after: {expiry: {to: [back, waiting], reenter: true}}
    states:
      work:
        initial: idle
        entry: ship(account, priority == high); raise retry(-1)
        on: {retry: idle, cancel: closed}
        states: {idle: , paused: {final: true}, back: {history: deep, default: idle}}
      payment:
        initial: waiting
        states:
          waiting:
            invoke: charge(count)
            every: {poll: {if: count < 3 and count - (count - 1) >= 1, do: count = count + 1}}
            on:
              pay: {if: not paid and (is-fraud(event.amount) or idle != false), do: paid = true}
              charge-succeeded: settled
          settled: {final: true}
  closed: {final: true}
properties:
  bounded: always count <= 3
