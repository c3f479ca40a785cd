machine: service
doc: The lifecycle of a BasicService in github.com/grafana/dskit/services.

vars:
  is-cancelled: bool
  has-failed: bool

events:
  start:
  stop:
  returned:
    doc: The service's current function returned.
    arrives: starting or running or stopping
    fair: true
    with: {ok: bool}

actions:
  call-start:
  call-run:
  call-stop: {with: {has-failed: bool}}
  cancel: {doc: The service's context is cancelled.}
  notify-starting:
  notify-running:
  notify-stopping:
  notify-terminated:
  notify-failed:

on:
  stop:
    - {if: is-cancelled}
    - {do: is-cancelled = true; cancel}

initial: new
states:
  new:
    on: {start: starting, stop: terminated}
  starting:
    entry: notify-starting; call-start
    on:
      returned:
        - {if: event.ok and not is-cancelled, to: running}
        - {if: event.ok, to: stopping}
        - {if: is-cancelled, to: failed}
        - {do: cancel, to: failed}
  running:
    entry: notify-running; call-run
    on:
      returned:
        - {if: is-cancelled, do: has-failed = not event.ok, to: stopping}
        - {do: has-failed = not event.ok; is-cancelled = true; cancel, to: stopping}
  stopping:
    entry: notify-stopping; call-stop(has-failed)
    on:
      returned:
        - {if: event.ok and not has-failed, to: terminated}
        - {to: failed}
  terminated: {final: true, entry: notify-terminated}
  failed: {final: true, entry: notify-failed}

properties:
  it starts once: start at most once
  a started service ends: enter starting leads to enter terminated or enter failed
  what has run is stopped: call-run leads to call-stop
  the context is cancelled before cleanup: cancel before call-stop
  listeners learn of one end: notify-terminated or notify-failed at most once
  a stopped service does not begin to run: never call-run after stop
