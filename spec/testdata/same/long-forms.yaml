%YAML 1.1
---
# Comments, docs, long forms and another order of sections.

properties:
  bounded: >
    fill while fill.amount>0
    leads to report within cooldown

initial: 'idle'  # quoted
states:
    idle:
        doc: "Waiting: for work."
        entry: |
            level = 0

            report(
                level,
                mode
            );
        on:
            halt: [{to: done, doc: The end.}]
            fill:
            -   to: busy
                do: [level=event.amount]
                if: (event.amount>0) and (mode==slow)
    busy:
        after: {cooldown: {to: idle}}
        entry:
            - level = 0
            - report(level, mode)
        on: {halt: done, fill: {}}
        final: false
    done: {final: True}
on:
params: {}
actions:
    report: {with: {level: int, mode: [slow, fast]}}
events:
    fill: {with: {amount: {type: 0 .. 3}}}
    halt: {arrives: "true"}
timers:
    cooldown: {default: 1000ms}
vars:
    level: {type: 0..3, default: 0}
    mode:
        - slow
        - fast
machine: pump
...
---
