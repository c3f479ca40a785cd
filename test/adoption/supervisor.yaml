machine: supervisor
doc: The lifecycle of a Supervisor with one service in github.com/thejerf/suture.

params:
  max-failures: 1..3

vars:
  failures: 0..3

timers:
  backoff: 15s
  stop-timeout: 10s

events:
  stop:
  returned:
    doc: The service's Serve method ended.
    arrives: serving or stopping
    with: {result: [failure, do-not-restart, terminate-tree]}

actions:
  serve:
  log-failure: {with: {restarting: bool}}
  log-backoff:
  log-resume:
  log-stop-timeout:
  exit: {doc: The supervisor's Serve method returns.}

on:
  stop: stopped

initial: serving
states:
  serving:
    entry: serve
    on:
      stop: stopping
      returned:
        - {if: event.result == do-not-restart, to: idle}
        - {if: event.result == terminate-tree, to: stopped}
        - {if: failures < max-failures, do: failures = failures + 1; log-failure(true), to: serving}
        - {do: log-backoff; log-failure(false), to: paused}
  paused:
    after:
      backoff: {do: failures = 0; log-resume, to: serving}
  idle:
  stopping:
    on: {stop: ignore, returned: stopped}
    after:
      stop-timeout: {do: log-stop-timeout, to: stopped}
  stopped: {final: true, entry: exit}

properties:
  a stop is bounded: stop leads to exit within stop-timeout
  a backoff ends: log-backoff leads to serve or exit within backoff
  nothing restarts after a stop: never serve after stop
  one instance runs at a time: serve at most once per returned
