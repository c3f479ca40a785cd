// Package durable holds every durable backend to the same conformance suite and soak, and times
// them beside their peers. A test that needs a server starts its own, and skips if it is not installed.
package durable
