// Package adoption tests three public libraries against specs of their lifecycles, as a user
// of machinetest would. Each has a spec, an adapter, and a small implementation of our own
// whose injected faults the suite must detect.
package adoption
