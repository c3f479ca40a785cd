machine: ppp
doc: >-
  PPP's option negotiation, from section 4 of RFC 1661 (W. Simpson, editor, 1994),
  without its passive and restart options. Names are the RFC's.

params:
  max-configure: {type: 1..255, default: 10, check: 1..10}
  max-terminate: {type: 1..255, default: 2, check: 1..3}
vars:
  tries: {type: 0..255, doc: "The restart counter. Setting it is the RFC's irc, or its zrc for 0."}
timers:
  restart: 3s

events:
  open: {doc: The administrator allows the link.}
  close: {doc: The administrator forbids it.}
  up: {arrives: not carrier, doc: The layer below can carry packets.}
  down: {arrives: carrier, doc: It no longer can.}
  rcr: {arrives: carrier, with: {good: bool}, doc: A Configure-Request.}
  rca: {arrives: carrier, doc: A Configure-Ack.}
  rcn: {arrives: carrier, doc: A Configure-Nak or Configure-Reject.}
  rtr: {arrives: carrier, doc: A Terminate-Request.}
  rta: {arrives: carrier, doc: A Terminate-Ack.}
  ruc: {arrives: carrier, doc: A packet with an unknown code.}
  rxj: {arrives: carrier, with: {fatal: bool}, doc: A Code-Reject or Protocol-Reject.}
  rxr: {arrives: carrier, doc: An echo or discard packet.}

actions:
  tls: {doc: Asks for the layer below.}
  tlf: {doc: Releases the layer below.}
  tlu: {doc: Tells the layer above that the link is usable.}
  tld: {doc: Tells it that the link is not.}
  scr: {doc: Sends a Configure-Request.}
  sca: {doc: Sends a Configure-Ack.}
  scn: {doc: Sends a Configure-Nak or Configure-Reject.}
  str: {doc: Sends a Terminate-Request.}
  sta: {doc: Sends a Terminate-Ack.}
  scj: {doc: Sends a Code-Reject.}
  ser: {doc: Sends an Echo-Reply.}

initial: initial
states:
  initial:
    on: {up: closed, open: {do: tls, to: starting}, close: ignore}

  starting:
    on:
      up: {do: tries = max-configure - 1; scr, to: req-sent}
      open: ignore
      close: {do: tlf, to: initial}

  carrier:
    initial: closed
    on: # the defaults; a state's own transitions take precedence
      down: starting
      open: ignore
      close: ignore
      rcr: ignore
      rca: ignore
      rcn: ignore
      rtr: {do: sta}
      rta: ignore
      ruc: {do: scj}
      rxj: [{if: event.fatal, do: tlf, to: stopped}, ignore]
      rxr: ignore
    states:
      closed:
        on:
          down: initial
          open: {do: tries = max-configure - 1; scr, to: req-sent}
          rcr: {do: sta}
          rca: {do: sta}
          rcn: {do: sta}
          rxj: {if: event.fatal, do: tlf}

      stopped:
        on:
          down: {do: tls, to: starting}
          close: closed
          rcr:
            - {if: event.good, do: tries = max-configure - 1; scr; sca, to: ack-sent}
            - {do: tries = max-configure - 1; scr; scn, to: req-sent}
          rca: {do: sta}
          rcn: {do: sta}

      terminating:
        initial: closing
        after:
          restart:
            - {if: tries > 0 and closing, do: tries = tries - 1; str, to: terminating}
            - {if: tries > 0, do: tries = tries - 1; str, to: rearm-stopping}
            - {if: closing, do: tlf, to: closed}
            - {do: tlf, to: stopped}
        states:
          closing:
            on:
              down: initial
              open: stopping
              rta: {do: tlf, to: closed}
              rxj: {if: event.fatal, do: tlf, to: closed}
          stopping:
            on: {close: closing, rta: {do: tlf, to: stopped}}

      negotiating:
        initial: req-sent
        on:
          close: {do: tries = max-terminate - 1; str, to: closing}
        after:
          restart:
            - {if: tries == 0, do: tlf, to: stopped}
            - {if: ack-sent, do: tries = tries - 1; scr, to: rearm-ack-sent}
            - {do: tries = tries - 1; scr, to: negotiating}
        states:
          req-sent:
            on:
              rcr: [{if: event.good, do: sca, to: ack-sent}, {do: scn}]
              rca: {do: tries = max-configure, to: ack-rcvd}
              rcn: {do: tries = max-configure - 1; scr, to: negotiating}
          ack-rcvd:
            on:
              rcr: [{if: event.good, do: sca, to: opened}, {do: scn}]
              rca: {do: tries = tries - 1; scr, to: negotiating}
              rcn: {do: tries = tries - 1; scr, to: negotiating}
              rtr: {do: sta, to: req-sent}
              rta: req-sent
              rxj: {if: not event.fatal, to: req-sent}
          ack-sent:
            on:
              rcr: [{if: event.good, do: sca}, {do: scn, to: req-sent}]
              rca: {do: tries = max-configure, to: opened}
              rcn: {do: tries = max-configure - 1; scr, to: rearm-ack-sent}
              rtr: {do: sta, to: req-sent}

      opened:
        entry: tlu
        exit: tld
        on:
          close: {do: tries = max-terminate - 1; str, to: closing}
          rcr:
            - {if: event.good, do: tries = tries - 1; scr; sca, to: ack-sent}
            - {do: tries = tries - 1; scr; scn, to: req-sent}
          rca: {do: tries = tries - 1; scr, to: req-sent}
          rcn: {do: tries = tries - 1; scr, to: req-sent}
          rtr: {do: tries = 0; sta, to: stopping}
          rta: {do: tries = tries - 1; scr, to: req-sent}
          rxj: {if: event.fatal, do: tries = max-terminate - 1; str, to: stopping}
          rxr: {do: ser}

      # Each request sent restarts the timer, which requires exiting the parent that owns it.
      rearm-stopping: {always: stopping}
      rearm-ack-sent: {always: ack-sent}

properties:
  # These hold.
  the link can open: reachable opened
  the peer has agreed: rca before tlu per scr
  we have agreed: sca before tlu per scn or tld
  a closed link stays shut: never tlu after close per open
  termination ends: enter terminating leads to tlf or down

  # These are plausible, but false.
  starts and finishes pair: tls at most once per tlf
  negotiation ends: scr leads to tlu or tlf or down or close
