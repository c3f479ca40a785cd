machine: tracker
doc: >-
  The process that tracks one Bash script. It relays the script's output, answers the mark that
  the script sends before each segment, and reports both in the order that machine/report accepts.

params:
  segments: {type: 0..2147483647, check: 0..3, doc: The script's segment count. It is 0 if the script runs untracked.}
  max-output: {type: 0..2147483647, check: 0..2, doc: "The most output to report, in bytes."}
  terminal: {type: bool, doc: "Output goes to a terminal, so only statuses are reported."}
  hooked: {type: bool, doc: "A router must accept the script, and a shell proxy starts Bash."}

vars:
  current: {type: int, default: -1, check: -1..3, doc: The index of the running segment.}
  next: {type: int, check: 0..3, doc: The index in the mark that is being answered.}
  status: {type: int, doc: "The status in that mark, or that of Bash."}
  capturing: {type: bool, doc: Output is reported as well as relayed.}
  reported: {type: int, check: 0..2, doc: "The output reported so far, in bytes."}
  owns-pipes: {type: bool, doc: No shell proxy will take over the output pipes.}

events:
  accepted: {arrives: offering, fair: true}
  declined: {arrives: offering, doc: "The router declined, is absent or timed out."}
  started: {arrives: launching, fair: true}
  start-failed: {arrives: launching}
  output:
    arrives: running
    with: {stream: string, text: string, size: {type: 0..2147483647, check: 1..2}}
  mark:
    doc: The script is blocked before a segment. The status is that of the previous one.
    arrives: relaying
    with: {index: {type: int, check: 0..3}, status: int}
  drained: {arrives: at-boundary or exiting, fair: true}
  exit: {arrives: relaying, with: {status: int}}
  proxy-killed: {arrives: relaying and hooked, with: {status: int}}

actions:
  offer: {doc: "Sends hello to the router, and waits for its reply."}
  launch: {doc: "Starts Bash, or has the shell proxy start it."}
  drain: {with: {final: bool}, doc: Relays what the output pipes hold. A final drain includes any incomplete character.}
  acknowledge: {doc: Unblocks the script.}
  detach: {doc: Passes the pipes that background jobs still hold to a process that outlives this one.}
  release: {doc: Closes every pipe and removes the temporary directory.}
  disconnect: {doc: "Waits for the router to read the queued messages, and closes the connection."}
  report-hello:
  report-begin: {with: {index: int}}
  report-output: {with: {index: int, stream: string, text: string, limit: int}, doc: Reports at most limit bytes of text.}
  report-lossy:
  report-end: {with: {index: int, status: int}}
  report-done: {with: {status: int}}

initial: created
states:
  created:
    always:
      - {if: hooked, to: offering}
      - {do: owns-pipes = true, to: launching}

  offering:
    entry: offer
    on:
      accepted:
        - {if: segments > 0, to: launching}
        - {do: release; disconnect, to: closed}
      declined: {do: release, to: closed}

  launching:
    entry: launch
    on:
      started:
        - {if: hooked, to: beginning}
        - {do: report-hello, to: beginning}
      start-failed: closing

  beginning:
    always:
      - if: segments > 0
        do: [report-begin(0), current = 0, capturing = not terminal]
        to: running
      - running

  running:
    initial: relaying
    on:
      output:
        - {if: not capturing}
        - if: event.size <= max-output - reported
          do: |
            report-output(current, event.stream, event.text, event.size)
            reported = reported + event.size
        - do: |
            report-output(current, event.stream, event.text, max-output - reported)
            report-lossy
            capturing = false
    states:
      relaying:
        on:
          mark:
            - if: event.index > current and event.index < segments
              do: next = event.index; status = event.status
              to: at-boundary
            - {do: acknowledge, doc: Segments may be skipped but never repeated.}
          exit: {do: status = event.status, to: exiting}
          proxy-killed: {do: status = event.status; owns-pipes = true, to: exiting}

      at-boundary:
        doc: The script is blocked, so what the pipes hold belongs to the segment that has just ended.
        entry: drain(false)
        on:
          drained:
            do: |
              report-end(current, status)
              report-begin(next)
              current = next
              acknowledge
            to: relaying

      exiting:
        entry: drain(true)
        on:
          drained:
            - {if: owns-pipes, do: detach, to: finishing}
            - finishing

  finishing:
    always:
      - {if: current >= 0, do: "report-end(current, status); report-done(status)", to: closing}
      - {do: report-done(status), to: closing}

  closing:
    entry: release
    always:
      - {if: hooked, do: disconnect, to: closed}
      - closed

  closed: {final: true}

properties:
  Bash starts at most once: launch at most once
  a hooked script is tracked only if the router accepts it: accepted before launch while hooked
  hello comes first: offer or report-hello before report-begin or report-output or report-lossy or report-end or report-done
  there is one hello: offer or report-hello at most once
  a script that never started has no status: started before report-done
  segments begin in order: never report-begin while report-begin.index <= current or report-begin.index >= segments
  segments do not overlap: report-begin at most once per report-end
  output and an end belong to a segment that has begun: report-begin before report-output or report-end per report-end
  a segment's output is drained before it ends: drained before report-end per report-begin
  the script is unblocked only after the next segment has begun: never report-begin after acknowledge per mark
  the script is never left blocked: mark leads to acknowledge
  the script cannot run ahead: acknowledge at most once per mark
  every segment ends before the report does: never report-done after report-begin per report-end
  an exit is reported: exit or proxy-killed leads to report-done
  nothing follows done: never report-begin or report-output or report-lossy or report-end or report-done after report-done
  reported output is bounded: always reported <= max-output
  no output follows lossy: never report-output or report-lossy after report-lossy
  terminal output is not reported: never report-output while terminal
  the last output is drained before the pipes are detached: drained before detach per exit or proxy-killed
  a live shell proxy keeps the pipes: proxy-killed before detach while hooked
  a background job keeps its pipes: detach before report-done while not hooked
  a background job keeps its pipes if the shell proxy is killed: proxy-killed leads to detach
  every run releases its pipes and directory: declined or start-failed or report-done leads to release
  nothing is used after its release: never launch or drain or acknowledge or detach or release after release
  the host never waits for the router: release before disconnect
  the router gets every queued message: report-done while hooked leads to disconnect
  an untracked script disconnects too: accepted while segments == 0 leads to disconnect
  every drain is requested: drain before drained per drained
  a running script keeps its pipes: never release after started per report-done
  done is reported only after an exit: exit or proxy-killed before report-done
  captured output is reported: output while capturing leads to report-output
  output belongs to the segment of the last mark: always not relaying or segments == 0 or current == next
  the tracker closes only after the release: release before enter closed
