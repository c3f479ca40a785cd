// Package peers tests transport against real ACP and MCP clients and servers,
// and executor's telemetry against OpenTelemetry's SDK.
// The tests need no network once their packages are fetched. Those of transport run on Unix.
package peers
