// Package machinetest tests an implementation, generated or hand-written, against a spec.
//
// An adapter creates a [System], delivers events to it, closes it, and reports its actions
// to a [Recorder]. A [Suite] generates valid event sequences with rapid, interleaves waits
// that end just before, at and just after each timer's deadline, and runs them in the
// virtual time of testing/synctest. A failure shrinks to a minimal trace.
//
//	suite := machinetest.Suite{
//		Spec: machinetest.Load(t, "door.yaml"),
//		New: func(r *machinetest.Recorder) machinetest.System {
//			door := NewDoor(func() { r.Action("chime") })
//			return machinetest.System{
//				Events: machinetest.Events{"push": func(machinetest.Values) { door.Push() }},
//				Close:  door.Close,
//			}
//		},
//	}
//	suite.Run(t)
//
// The spec's interpreter is the reference model. It determines which events are valid and
// when timers expire, and supplies the states and vars that conditions read. An
// implementation may also report its state and its refusals; see [System]. A property that
// the adapter cannot observe, or that no run exercised, is skipped with the reason.
//
// The suite also chooses the answer of each guard and the time and outcome of each task. See
// [Recorder.AnswerGuard] and [Recorder.RunTask].
//
// A `leads to` without `within` fails when its obligation is pending and no timer or fair
// event is enabled. If one is always enabled, only the conformance test detects the
// missing action.
//
// For tests with real processes in real time, see [Record].
package machinetest
