system: cancel
doc: A cancel can cross the response. The server is started by the client, and logs to itself.
instances:
  client: client.yaml
  server: {spec: server.yaml, count: 2}
links:
  - {from: client.spawn, starts: server, route: {index: 1}}
  - {from: client.request, to: server.request, route: {index: 1}, lossy: true, duplicates: true, unordered: true}
  - {from: client.cancel, to: server.cancel, route: {index: 1}}
  - {from: server.respond, to: client.respond}
  - {from: server.emit-log, to: server.log, route: {index: sender}}
