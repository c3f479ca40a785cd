machine: retry
doc: With max-retries = 4, retries leaves its range.
params:
  max-retries: {type: 0..100, default: 2, check: 0..3}
vars:
  retries: 0..3
events:
  failed: {arrives: working, fair: true}
actions: {report: }
initial: working
states:
  working:
    on:
      failed:
        - {if: retries < max-retries, do: retries = retries + 1}
        - {do: report, to: done}
  done: {final: true}
properties:
  it reports: enter working leads to report
