machine: courier
doc: |
  Carries parcels over a connection that may drop.

  It uses every part of the language that reaches generated code.

enums:
  pace: {values: [slow, fast], doc: How hard to try.}
  gait: [slow, fast]

params:
  max-tries: {type: 1..5, default: 2, doc: How often to dial.}
  speed: {type: pace, default: fast}
  greeting: {type: string, default: "say \"hi\""}
  reply-timeout: {type: time.Duration, default: 90s}
  home: "*net/url.URL"

vars:
  tries: 0..5
  sent: {type: int, check: 0..3}
  balance: -2..2
  closing: bool
  outcome: [pending, delivered, lost]
  last-error: error
  note: {type: string, default: none, doc: What the last parcel said.}

timers:
  dial-timeout: 1500ms
  keepalive: {default: 1m, doc: How long a quiet connection stays up.}

events:
  close: {doc: Asks the courier to finish.}
  ping:
  connected: {arrives: dialing, fair: true}
  dropped:
    arrives: online or dialing
    with: {err: error}
  send:
    with:
      weight: {type: 1..3, doc: In kilograms.}
      pace: gait
      text: string
  receipt:
    arrives: sending and event.change != 0
    with: {ok: bool, change: -1..1}

actions:
  dial: {with: {home: "*net/url.URL", greeting: string}}
  hang-up:
  write:
    doc: Puts a parcel on the wire.
    with: {weight: 1..2, hurry: bool, text: string}
  report: {with: {outcome: [pending, delivered, lost], cause: error}}

on:
  close: {do: closing = true}
  ping: ignore

initial: dialing
states:
  dialing:
    doc: Waits for the other end.
    entry: tries = tries + 1; dial(home, greeting)
    on:
      connected: online
      dropped: {do: last-error = event.err, to: deciding}
    after:
      dial-timeout: deciding

  deciding:
    always:
      - {if: closing or tries >= max-tries, do: outcome = lost, to: finished, doc: There is no point in another try.}
      - dialing

  online:
    entry: tries = 0
    exit: hang-up
    on:
      dropped: {do: last-error = event.err, to: deciding}
    after:
      keepalive: {if: idle, to: online}
    initial: idle
    states:
      idle:
        always:
          - {if: closing, do: outcome = delivered, to: finished}
        on:
          send:
            - if: event.pace == speed or not (event.weight > 1 and balance < 0)
              do: note = event.text; write(event.weight, event.pace == fast, event.text)
              to: sending
      sending:
        on:
          ping: idle
          receipt:
            - {if: event.ok, do: "sent = sent + 1; balance = balance - (0 - event.change)", to: idle}
            - {if: sent < 3, to: sending}

  finished:
    final: true
    entry: report(outcome, last-error)
