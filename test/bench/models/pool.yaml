machine: pool
doc: A pool of worker processes with a queue of jobs.

vars:
  queued: 0..15
  starting: 0..15
  idle: 0..15
  busy: 0..15
  crashes: 0..63
  degraded: bool

events:
  submit:
  spawn:
  ready:
  assign:
  finish:
  crash:
  retire:
  forgive:
  pause:
  resume:

on:
  submit: {if: queued < 15, do: queued = queued + 1}
  ready: {if: starting > 0, do: starting = starting - 1; idle = idle + 1}
  finish: {if: busy > 0, do: busy = busy - 1; idle = idle + 1}
  crash: {if: busy > 0 and crashes < 63, do: busy = busy - 1; crashes = crashes + 1; degraded = true}
  retire: {if: idle > 0, do: idle = idle - 1}
  forgive: {if: degraded, do: degraded = false}

initial: serving
states:
  serving:
    on:
      spawn: {if: starting + idle + busy < 15, do: starting = starting + 1}
      assign: {if: queued > 0 and idle > 0, do: queued = queued - 1; idle = idle - 1; busy = busy + 1}
      pause: paused
  paused:
    on:
      resume: serving

properties:
  the pool is bounded: always starting + idle + busy <= 15
