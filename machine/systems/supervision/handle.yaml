machine: handle
doc: What transport.Spawn and Process.Close do between a supervisor and one child. It is a model of that Go code.

vars:
  has-crashed: bool
  cancelled: bool

events:
  cancel: {doc: The context of Spawn ends.}
  ready: {arrives: spawning}
  not-spawned: {arrives: spawning}
  published: {arrives: not exited, with: {verdict: [clean, crashed, terminated, unreaped]}}
  close: {arrives: open or exited}

actions:
  close-child:
  return-process:
  return-error:
  return-exit: {with: {crashed: bool}}

on:
  cancel: {if: not cancelled, do: cancelled = true; close-child}

initial: spawning
states:
  spawning:
    on:
      ready: {do: return-process, to: open}
      not-spawned: {do: return-error, to: released}
      published: {do: return-error, to: released}
  open:
    on:
      published: {do: has-crashed = event.verdict == crashed, to: exited}
      close: {do: close-child, to: closing}
  exited:
    on:
      close: {do: return-exit(has-crashed), to: released}
  closing:
    on:
      published: {do: return-exit(event.verdict == crashed), to: released}
  released: {final: true}
