package mcp_test

import (
	"context"
	"log"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/mcp"
	"github.com/ordain-go/ordain/transport"
)

func ExampleStart() {
	launch, err := transport.LoadConfig(".mcp.json", "files")
	if err != nil {
		log.Fatal(err)
	}
	server, err := mcp.Start(context.Background(), "files", launch, mcp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close() //nolint:errcheck // the logger has the same error

	_ = executor.Config[string]{ToolSources: []executor.ToolSource{server}}
}
