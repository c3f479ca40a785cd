machine: batch
doc: A fixture for the runtime's tests of a task's arguments, whose vars change while it runs, and of its bounded result.

params:
  token: string
  cleared-name: {type: string, default: cleared}

vars:
  queued: 0..10
  name: string
  cause: error

events:
  add: {with: {name: string}}
  clear:
  cancel:

tasks:
  upload: {with: {token: string, count: 1..10, label: string}, returns: {accepted: 0..10}}

initial: idle
states:
  idle:
    on:
      add: {do: queued = 1; name = event.name, to: uploading}
  uploading:
    invoke: upload(token, queued, name)
    on:
      clear: {do: queued = 0; name = cleared-name}
      cancel: idle
      upload-succeeded: idle
      upload-failed: {do: cause = event.error, to: rejected}
  rejected: {final: true}
