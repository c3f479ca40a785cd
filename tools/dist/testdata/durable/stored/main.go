// Stored creates a durable instance, and links the public modules that it does not run.
package main

import (
	"context"
	"log"

	_ "github.com/ordain-go/ordain/executor/mcp"
	_ "github.com/ordain-go/ordain/machine/durable/postgres"
	"github.com/ordain-go/ordain/machine/durable/sqlite"
	_ "github.com/ordain-go/ordain/machine/durable/temporal"

	"example.com/app/worker"
)

func main() {
	ctx := context.Background()
	backend, err := sqlite.OpenDatabase("workers.db")
	if err != nil {
		log.Fatal(err)
	}
	defer backend.Close()
	workers, err := worker.NewDurable(ctx, backend, nil)
	if err == nil {
		err = workers.CreateInstance(ctx, "w-1")
	}
	if err != nil {
		log.Fatal(err)
	}
}
