machine: server
events:
  request: {arrives: true}
  cancel: {arrives: true}
  log: {arrives: true}
  finish:
actions: {respond: , emit-log: }
on: {log: ignore}
initial: idle
states:
  idle:
    on: {request: working, cancel: ignore}
  working:
    on:
      request: ignore
      finish: {do: [respond, emit-log], to: idle}
      cancel: idle
