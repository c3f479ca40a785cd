machine: upload
doc: Two sizes stand for all 65,536.
vars: {count: 0..100000}
events:
  chunk: {with: {size: 0..65535}}
initial: open
states:
  open:
    on:
      chunk:
        - {if: event.size > 100 and count < 100000, do: count = count + 1}
        - {do: count = 0}
