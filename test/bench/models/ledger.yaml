machine: ledger
doc: Two accounts. Each event has a field of 64 values, all of which lead to different states.

vars:
  checking: 0..511
  savings: 0..255

events:
  deposit: {with: {amount: 1..64}}
  transfer: {with: {amount: 1..64}}
  withdraw: {with: {amount: 1..64}}

initial: open
states:
  open:
    on:
      deposit: {if: checking + event.amount <= 511, do: checking = checking + event.amount}
      transfer:
        if: event.amount <= checking and savings + event.amount <= 255
        do: checking = checking - event.amount; savings = savings + event.amount
      withdraw: {if: event.amount <= savings, do: savings = savings - event.amount}

properties:
  the total is bounded: always checking + savings <= 766
