machine: client
vars: {has-response: bool}
events:
  ask:
  give-up:
  respond: {arrives: true}
actions: {spawn: , request: , cancel: }
initial: up
states:
  up:
    entry: spawn
    initial: idle
    states:
      idle:
        on: {ask: {do: request, to: waiting}}
      waiting:
        on:
          respond: {do: has-response = true, to: idle}
          give-up: {do: cancel, to: idle}
