machine: exits
doc: Exit code -1 has no transition.
events:
  exit: {arrives: running, fair: true, with: {code: {type: int, check: 0..1}}}
actions: {succeed: , fail: }
initial: running
states:
  running:
    on:
      exit:
        - {if: event.code > 0, do: fail, to: done}
        - {if: event.code == 0, do: succeed, to: done}
  done: {final: true}
properties:
  an exit is reported: exit leads to succeed or fail
