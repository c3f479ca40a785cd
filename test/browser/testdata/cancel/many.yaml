system: many
instances:
  client: client.yaml
  server: {spec: server.yaml, count: 20}
links:
  - {from: client.request, to: server.request}
