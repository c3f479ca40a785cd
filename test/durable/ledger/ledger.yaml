machine: ledger
doc: The machine of the soak. Each entry is numbered, so that a lost or repeated one shows.

vars:
  entry-count: int

timers:
  audit-delay: 1h

events:
  append: {with: {entry: int}}
  close:

tasks:
  audit:

actions:
  publish: {with: {number: int, entry: int}}

initial: open
states:
  open:
    on:
      append: {do: "entry-count = entry-count + 1; publish(entry-count, event.entry)"}
      close: closed
    initial: idle
    states:
      idle:
        after:
          audit-delay: auditing
      auditing:
        invoke: audit
        on:
          audit-succeeded: idle
          audit-failed: idle
  closed: {final: true}
