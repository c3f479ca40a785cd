machine: relay
doc: >
  The shutdown and restart policy of a relay between a pair of streams and a supervised process.
  The supervisor machine counts the restarts, and the child machine stages each shutdown.

enums:
  reason:
    doc: Why a shutdown began.
    values: [none, canceled, output-failed, input-ended, input-stalled, resume-failed, aborted]
  input-status:
    doc: Whether the relay's input has reached EOF, and if so whether it had any bytes.
    values: [open, ended-empty, ended-nonempty]
  remainder:
    doc: >
      The input that a process left unread. A fragment begins inside a line whose start is
      no longer stored.
    values: [nothing, lines, fragment]
  roots-status:
    doc: How far a restarted MCP server is in fetching the client's roots.
    values: [unneeded, expected, requested, answered]

params:
  shutdown-at-eof: {type: bool, doc: Whether the end of input begins the shutdown.}

vars:
  cause: reason
  input: input-status
  roots: roots-status
  crashed: bool
  abort-requested: bool
  last-session: {type: bool, doc: The supervisor was stopped before its session ended.}

timers:
  stall-timeout: {default: 5s, doc: How long a process may read no input when the end of input begins the shutdown.}
  resume-timeout: {default: 1m, doc: How long restoring a JSON-RPC session may take.}
  roots-timeout: {default: 2s, doc: How long a restarted MCP server gets to request the client's roots.}
  roots-delay: {default: 250ms, doc: "How long the server gets to apply the roots, which MCP does not acknowledge."}
  flush-timeout: {default: 1s, doc: How long the last diagnostics may take after an abort.}

events:
  cancel: {doc: Requests a graceful shutdown.}
  abort: {doc: "Requests SIGKILL, and that undelivered output be discarded."}
  output-failed: {doc: "A write of output failed, or its reader has closed."}
  input-eof:
    arrives: input == open and not done
    with:
      empty: bool
      unread: remainder
  started:
    arrives: starting and not last-session
    with:
      replay: {type: bool, doc: There is a JSON-RPC handshake to replay.}
      expect-roots: bool
  replayed: {doc: The new server has answered the whole handshake.}
  replay-rejected:
  roots-requested:
  roots-answered:
  ping-answered:
  input-delivered: {arrives: end-queued or running and not active}
  exited:
    arrives: running and not draining
    fair: cause != none
    with: {crash: bool}
  output-eof:
    doc: All stdout of the process that exited has been relayed.
    arrives: copying or abort-requested and not done
    fair: not abort-requested
  output-delivered:
    doc: Completes finish-streams.
    arrives: finalizing or abort-requested and not done
    fair: not abort-requested
    with: {unread: remainder}
  supervisor-ended: {arrives: starting, fair: cause != none}

tasks:
  wait-for-stall: {doc: "Returns when the process reads nothing, and no more input can be buffered."}
  wait-for-progress: {doc: Returns when a stall has ended.}
  flush: {doc: "Rejects the held requests, and writes the last diagnostics.", fair: true}
  flush-diagnostics: {doc: Writes the last diagnostics after an abort.}

actions:
  replay-handshake:
  send-ping: {doc: Its response shows that the server has read the roots.}
  release-input: {doc: Forwards the client messages that were held during a restart.}
  queue-end-of-input:
  close-stdin:
  finish-streams: {doc: "Rewinds the input to a line boundary, and fails the requests in flight."}
  stop-supervisor: {doc: "Closes the current process, if any, and prevents restarts."}
  kill:
  end-session: {doc: "Returns the exit to the supervisor, which may then restart."}
  report-truncation: {doc: The process gets EOF before the end of input., with: {cause: reason}}
  report-exit: {doc: Reports the exit if the shutdown had to signal the process., with: {cause: reason}}
  report-missing-roots:
  report-fragment:

on:
  cancel: [{if: cause == none, do: cause = canceled; stop-supervisor}, ignore]
  output-failed: [{if: cause == none, do: cause = output-failed; stop-supervisor}, ignore]
  abort: {do: abort-requested = true; cause = aborted; stop-supervisor}
  input-eof: [{if: event.empty, do: input = ended-empty}, {do: input = ended-nonempty}]
  output-eof: ignore
  output-delivered: ignore

initial: starting
states:
  starting:
    doc: No process is running. The supervisor is in its backoff, spawning or returning.
    on:
      started:
        - {if: cause != none, to: stopping}
        - {if: event.replay and event.expect-roots, do: roots = expected, to: replaying}
        - {if: event.replay, do: roots = unneeded, to: replaying}
        - {do: release-input, to: forwarding}
      input-eof:
        - {if: event.empty and not shutdown-at-eof, do: input = ended-empty}
        - {if: event.unread != nothing or cause != none, do: input = ended-nonempty}
        - {do: input = ended-nonempty; cause = input-ended; stop-supervisor}
      supervisor-ended: [{if: abort-requested, to: aborting}, flushing]

  running:
    initial: active
    exit: crashed = false; roots = unneeded
    on:
      exited: {do: crashed = event.crash; report-exit(cause), to: draining}
      input-delivered: ignore
    states:
      active:
        initial: forwarding
        always:
          - {if: cause != none and (stdin-closed or abort-requested), to: stopping}
          - {if: cause != none, do: report-truncation(cause), to: stopping}
        states:
          resuming:
            doc: A restarted server is given the session's state, while the client's requests are held.
            initial: replaying
            on:
              replay-rejected: {do: cause = resume-failed; stop-supervisor}
              roots-requested: {do: roots = requested}
              roots-answered: {if: roots == requested, do: roots = answered}
            after:
              resume-timeout: {do: cause = resume-failed; stop-supervisor}
            always:
              - {if: roots == requested and input != open and not replaying, do: report-missing-roots, to: forwarding}
              - {if: roots == requested and not (replaying or awaiting-roots), to: awaiting-roots}
            states:
              replaying:
                entry: replay-handshake
                on:
                  replayed:
                    - {if: roots == unneeded, do: release-input, to: forwarding}
                    - awaiting-roots-request
              awaiting-roots-request:
                always: {if: roots == answered, to: confirming-roots}
                after:
                  roots-timeout: {do: release-input, to: forwarding}
              awaiting-roots:
                always: {if: roots == answered, to: confirming-roots}
              confirming-roots:
                entry: send-ping
                on: {ping-answered: applying-roots}
              applying-roots:
                after:
                  roots-delay: {do: release-input, to: forwarding}

          forwarding:
            parallel: true
            states:
              stdin:
                initial: stdin-open
                states:
                  stdin-open:
                    always: {if: input != open, to: end-queued}
                  end-queued:
                    entry: queue-end-of-input
                    on:
                      input-delivered:
                        - {if: shutdown-at-eof, do: cause = input-ended; stop-supervisor, to: stdin-closed}
                        - {do: close-stdin, to: stdin-closed}
                  stdin-closed: {final: true, doc: The process has received all input and EOF.}
              progress:
                initial: unmonitored
                states:
                  unmonitored:
                    always: {if: shutdown-at-eof, to: flowing}
                  flowing:
                    invoke: wait-for-stall
                    on: {wait-for-stall-succeeded: blocked, wait-for-stall-failed: ignore}
                  blocked:
                    invoke: wait-for-progress
                    on: {wait-for-progress-succeeded: flowing, wait-for-progress-failed: ignore}
                    after:
                      stall-timeout: {do: cause = input-stalled; stop-supervisor}

      stopping:
        always: {if: abort-requested, do: kill, to: killing}
      killing:

      draining:
        doc: The process has exited, and the rest of its output is being written.
        initial: copying
        always: {if: abort-requested, to: finishing}
        states:
          copying:
            on: {output-eof: finalizing}
          finalizing:
            entry: finish-streams
            on:
              output-delivered:
                - {if: not crashed or cause != none, to: finishing}
                - {if: input == ended-empty and not shutdown-at-eof, do: end-session, to: starting}
                - {if: event.unread == fragment, do: report-fragment, to: finishing}
                - {if: input == open or event.unread == lines, do: end-session, to: starting}
                - finishing

  finishing:
    entry: last-session = true; stop-supervisor; end-session
    always: starting

  flushing:
    invoke: flush
    always: {if: abort-requested, to: aborting}
    on: {flush-succeeded: done, flush-failed: done}

  aborting:
    invoke: flush-diagnostics
    on: {flush-diagnostics-succeeded: done, flush-diagnostics-failed: done}
    after: {flush-timeout: done}

  done: {final: true}

properties:
  the end of input alone never stops a process: never stop-supervisor while active and not shutdown-at-eof and (cause == none or cause == input-ended or cause == input-stalled)
  stdin is closed only after all input is delivered: input-delivered before close-stdin per started
  the end marker follows the end of input: input-eof before queue-end-of-input
  the end of input reaches the process: input-eof while forwarding leads to queue-end-of-input
  a truncated input is reported: cancel or output-failed while active and not stdin-closed leads to report-truncation
  every exit is reported: exited leads to report-exit
  the streams are rewound only after the last output: output-eof before finish-streams per started
  nothing is forwarded to a process that has exited: never release-input or replay-handshake or queue-end-of-input while draining
  output is delivered before a restart: output-delivered before end-session while not abort-requested per started
  each session ends once: end-session at most once per started
  a cancel prevents restarts: cancel while cause == none leads to stop-supervisor
  nothing is forwarded after a shutdown begins: never release-input or replay-handshake while cause != none
  a clean exit is not restarted: output-delivered while finalizing and not crashed leads to stop-supervisor
  consumed input is not replaced by an empty one: output-delivered while finalizing and input == ended-nonempty and output-delivered.unread == nothing leads to stop-supervisor
  no process gets a fragment of a line: output-delivered while finalizing and input != ended-empty and output-delivered.unread == fragment leads to stop-supervisor
  requests are held until the handshake is replayed: replayed before release-input while resuming per started
  requests are held while the server waits for roots: never release-input while roots == requested
  the server gets time to apply the roots: roots-delay before release-input while roots == answered per started
  held input is released once: release-input at most once per started
  resuming is bounded: replay-handshake leads to leave resuming within resume-timeout
  a failed resume prevents restarts: replay-rejected or resume-timeout leads to stop-supervisor
  forwarding begins with the held input: release-input or report-missing-roots before enter forwarding per started
  delivered input closes stdin or begins the shutdown: input-delivered while end-queued leads to close-stdin or stop-supervisor
  a stall is bounded: enter blocked leads to leave blocked within stall-timeout
  every session ends: exited leads to end-session
  an abort bounds the flush: always not (flushing and abort-requested)
  only an abort kills: abort before kill
  an abort kills: abort while active or stopping leads to kill
  a shutdown ends the relay: cancel or abort or output-failed leads to enter done
  a session can be resumed: reachable applying-roots
