machine: counter
doc: One counter. Each level of the search has one state, so cores cannot share the work.

vars:
  count: 0..4000000

events:
  increment:
  decrement:

initial: counting
states:
  counting:
    on:
      increment: {if: count < 4000000, do: count = count + 1}
      decrement: {if: count > 0, do: count = count - 1}

properties:
  the count is bounded: always count <= 4000000
