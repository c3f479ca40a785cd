machine: poller
doc: poll(false) can come forever.
events:
  poll: {fair: true, with: {ready: bool}}
actions: {begin: , finish: }
initial: waiting
states:
  waiting:
    entry: begin
    on:
      poll: {if: event.ready, do: finish, to: done}
  done: {final: true}
properties:
  it finishes: begin leads to finish
