# Every statechart feature in one spec, whatever the random ones draw.
machine: statechart
vars: {attempt: 0..3, size: 0..2}
timers: {heartbeat: 700ms, timeout: 2s}
events:
  step: {with: {n: 0..2}}
  pause:
  resume:
  reset:
  abort:
  note: {internal: true, with: {n: 0..2, is-last: bool}}
actions:
  log: {with: {n: 0..9}}
guards:
  is-valid: {with: {n: 0..3}}
  is-online:
tasks:
  fetch: {with: {attempt: 0..3, url: string}, returns: {size: 0..2, body: "[]byte"}, fair: true}
  watch:
params: {url: string}
on:
  abort: {if: is-online and attempt == 3, to: finished}
initial: [loading, first]
states:
  running:
    parallel: true
    invoke: watch
    every: {heartbeat: {do: log(0)}}
    on:
      pause: paused
      reset: {to: [loaded, second], reenter: true}
      watch-failed: {if: is-online, to: running}
    on-done: {do: log(1), to: paused}
    states:
      everything: {history: deep}
      data:
        initial: loading
        exit: log(2)
        states:
          loading:
            invoke: fetch(attempt, url)
            after: {timeout: loading}
            on:
              fetch-succeeded: {if: is-valid(event.size), do: "size = event.size; raise note(size, true)", to: loaded}
              fetch-failed: {if: attempt < 3, do: attempt = attempt + 1, to: loading}
              step:
                - {if: event.n == 2, to: loaded}
                - {if: event.n == 1 and attempt < 3, do: attempt = attempt + 1}
          loaded: {final: true, entry: log(3)}
      control:
        initial: first
        on-done: {do: log(4)}
        states:
          position: {history: shallow, default: second}
          first:
            on:
              step: {do: "raise note(event.n, false)", to: second}
          second:
            parallel: true
            on:
              step: {if: not is-valid(attempt), to: third}
            states:
              left:
                on:
                  note: {if: not event.is-last, do: log(event.n)}
              right:
                always: {if: size == 2 and is-online, do: size = 0}
                on:
                  step: {if: event.n == 0 and is-valid(event.n), to: first}
          third: {final: true}
  paused:
    invoke: fetch(0, url)
    after: {heartbeat: position}
    on:
      resume: everything
      fetch-succeeded: ignore
  finished: {final: true}
