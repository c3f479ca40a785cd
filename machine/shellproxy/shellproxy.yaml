machine: shellproxy
doc: >-
  The process that replaces a hooked shell as its host's child. It starts the Bash that the helper
  asks for and exits as that Bash does. The script runs exactly once even if the helper is lost.

vars:
  output-lost: {type: bool, doc: A write to the host's stdout or stderr failed.}
  succeeded: {type: bool, doc: Bash exited with status 0.}

events:
  request: {arrives: awaiting-request, fair: true}
  request-failed: {arrives: awaiting-request, doc: The helper exited or timed out.}
  started: {arrives: starting, fair: true}
  start-failed: {arrives: starting}
  write-failed:
    doc: An output stream's destination failed. The cause is nil for a broken pipe, which loses no output.
    arrives: running
    with: {stream: string, lost: bool, cause: error}
  helper-closed: {arrives: standby, fair: true, doc: The helper finished or was killed.}
  exit: {arrives: relaying, with: {succeeded: bool}}
  drained: {arrives: draining, fair: true}
  detached: {arrives: detaching, fair: true}

actions:
  read-request: {doc: Waits for the helper's launch request.}
  start-bash: {doc: "Opens the helper's pipes, and starts Bash on the rewritten script."}
  kill-helper:
  exec-original: {doc: Replaces this process with Bash on the original script.}
  close-stream: {with: {stream: string}, doc: "Closes this process's read end, so that the script gets SIGPIPE."}
  print-error: {with: {cause: error}}
  drain: {doc: Relays what the output pipes hold.}
  detach: {doc: Passes the pipes that background jobs still hold to a process that outlives this one.}
  exit-as-bash: {doc: Exits with the status or the signal of Bash.}
  exit-with-failure:

initial: awaiting-request
states:
  awaiting-request:
    entry: read-request
    on: {request: starting, request-failed: untracked}

  starting:
    entry: start-bash
    on: {started: running, start-failed: untracked}

  running:
    initial: standby
    on:
      write-failed:
        - if: event.lost
          do: [close-stream(event.stream), print-error(event.cause), output-lost = true]
        - do: close-stream(event.stream)
    states:
      standby:
        doc: The helper relays. This process holds the same pipes and does not read them.
        on: {helper-closed: relaying}
      relaying:
        on:
          exit: {do: succeeded = event.succeeded, to: draining}
      draining:
        entry: drain
        on: {drained: detaching}
      detaching:
        entry: detach
        on:
          detached:
            - {if: succeeded and output-lost, do: exit-with-failure, to: exited}
            - {do: exit-as-bash, to: exited}

  exited: {final: true}
  untracked: {final: true, entry: kill-helper; exec-original}

properties:
  the script runs: read-request leads to started or exec-original
  it runs only once: started or exec-original at most once
  an untracked script inherits no child process: kill-helper before exec-original
  only one process reads the pipes: helper-closed before drain or detach
  the host waits for the helper: helper-closed before exit-as-bash or exit-with-failure
  the last output is drained before the pipes are detached: drained before detach
  a background job keeps its pipes: detached before exit-as-bash or exit-with-failure
  the proxy exits when Bash has: exit leads to exit-as-bash or exit-with-failure
  a failed destination reaches the script: write-failed leads to close-stream
  lost output is reported: write-failed while write-failed.lost leads to print-error
  lost output is never a success: never exit-as-bash while succeeded and output-lost
  a failure of Bash keeps its status: never exit-with-failure while not succeeded or not output-lost
  Bash starts only on request: request before start-bash
  it starts once: start-bash at most once
  every start is requested: start-bash before started or start-failed
  a failed request is not retried: read-request at most once
  every drain is requested: drain before drained
  the proxy exits once: exit-as-bash or exit-with-failure at most once
