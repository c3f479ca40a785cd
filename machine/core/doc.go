// Package core holds what only generated code and ordain's own tools call.
// Programs use package machine. This API changes between releases.
//
// A generated file has a pure step function: an [Engine] that updates a plain
// value in a [Frame] and emits effects to its host. The parts of the step
// algorithm that are the same for every spec are here, and the interpreter and
// the checker share them: [Selection], [RunToCompletion], [Sum] and [Chart].
//
// There are three drivers of an Engine. A [Runtime] is concurrent and calls hooks.
// A [Transaction] returns the effects to its caller. A [DurableDriver] returns
// what a backend of package durable must commit.
package core

// RegenerateWithOrdainGenVersion2 is referenced by every generated file. Its
// number increases with each incompatible change, so that a stale file fails to compile.
const RegenerateWithOrdainGenVersion2 = true
