package spec

// A Form is the syntactic form of a property's sentence.
type Form uint8

// The forms of sentence.
const (
	Always     Form = iota // always Cond
	Reachable              // reachable Cond
	Never                  // never B
	Before                 // A before B [per Reset]
	NeverAfter             // never B after A [per Reset]
	AtMost                 // A at most Limit times [per Reset]
	LeadsTo                // A leads to B [within Within]
)

// A Property is an ordering that must hold.
type Property struct {
	Title    string
	Sentence string // as written, on one line
	Pos      Pos
	Form     Form

	Cond        *Expr
	A, B, Reset *Pattern // nil where the form has none
	Limit       int
	Within      []*Event
}

// ListPatterns returns those of A, B and Reset that the property has.
func (p *Property) ListPatterns() []*Pattern {
	var patterns []*Pattern
	for _, pattern := range []*Pattern{p.A, p.B, p.Reset} {
		if pattern != nil {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// A Pattern matches any of some observations, while a condition holds.
type Pattern struct {
	Text  string // as written
	Any   []Observation
	While *Expr // nil if there is none
}

// An ObservationKind is the kind of an [Observation].
type ObservationKind uint8

// The kinds of observation.
const (
	Received ObservationKind = iota // an accepted event or a fired timer
	Called                          // an action
	Entered                         // a state, before its entry statements
	Left                            // a state, after its exit statements
)

// An Observation is a point in a step that a property's pattern can match.
type Observation struct {
	Kind  ObservationKind
	Index int // of the event, action or state
}

// DescribeObservation returns the observation as a property writes it.
func (s *Spec) DescribeObservation(observation Observation) string {
	switch observation.Kind {
	case Received:
		if observation.Index < len(s.Events) {
			return s.Events[observation.Index].Name
		}
		return s.Timers[observation.Index-len(s.Events)].Name
	case Called:
		return s.Actions[observation.Index].Name
	case Entered:
		return "enter " + s.States[observation.Index].Name
	default:
		return "leave " + s.States[observation.Index].Name
	}
}
