// Package temporal runs durable machines on a Temporal cluster.
//
//	connection, err := client.Dial(client.Options{HostPort: "localhost:7233"})
//	orders, err := order.NewDurable(ctx, temporal.NewBackend(connection), hooks)
//	go orders.RunWorker(ctx)
//
// An instance is a workflow, an event is an update, and actions and tasks are activities.
// The result of each step is recorded in the history. Replay therefore never runs the
// spec or a guard, and an instance can be read without a worker.
//
// Unlike on the SQL backends, an event needs a running worker, in any process.
package temporal
