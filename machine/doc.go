// Package machine has the types that a program uses with a generated machine.
//
//   - Errors. A refused event is a [*RefusedError] holding a [Reason]. A failed
//     instance reports a [*PanicError], a [*RangeError], an [*OverflowError] or [ErrLoop].
//   - Observers. An [Observer] receives each [Step]. [JSONLines] writes a trace and
//     [Slog] logs one. An [EndObserver] is also told of the [End].
//   - Inspection. A machine's Inspect method returns an [Inspection], even while a hook blocks.
//   - Snapshots. One that cannot be taken or restored gives [ErrSnapshot].
package machine
