machine: report
doc: The order of the messages that report on one Bash script, as their receiver sees it.

vars:
  segments: {type: int, check: 0..3, doc: How many the script has; none if it runs untracked.}
  current: {type: int, default: -1, check: -1..3, doc: The segment that began last.}
  quiet: {type: bool, doc: No more output is reported.}

events:
  hello: {with: {segments: {type: int, check: 0..3}}}
  begin: {with: {index: {type: int, check: 0..3}}}
  output: {with: {index: {type: int, check: 0..3}}}
  end: {with: {index: {type: int, check: 0..3}}}
  lossy:
  done:

initial: awaiting-hello
states:
  awaiting-hello:
    on:
      hello: {do: segments = event.segments, to: between}

  open:
    initial: between
    on:
      lossy: {if: not quiet, do: quiet = true}
    states:
      between:
        on:
          begin:
            doc: Segments may be skipped, but never run twice.
            if: event.index > current and event.index < segments
            do: current = event.index
            to: in-segment
          done: finished
      in-segment:
        on:
          output: {if: event.index == current and not quiet}
          end: {if: event.index == current, to: between}

  finished: {final: true}

properties:
  hello comes first: hello before begin or output or end or lossy or done
  there is one hello: hello at most once
  output and an end belong to a segment that has begun: begin before output or end per end
  they name that segment: never output while output.index != current
  segments do not overlap: begin at most once per end
  segments begin in order: never begin while begin.index <= current
  every segment ends before the report does: never done after begin per end
  nothing follows done: never hello or begin or output or end or lossy or done after done
  no output follows lossy: never output after lossy
  statuses go on after lossy: reachable quiet and between and current == 2
