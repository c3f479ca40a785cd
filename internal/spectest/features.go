package spectest

// A Feature is a set of statechart features, which a caller can omit from its specs.
type Feature uint16

// The features.
const (
	Regions         Feature = 1 << iota // `parallel`
	Completion                          // nested final states and `on-done`
	History                             // shallow and deep, with and without `default`
	DeepTargets                         // several targets, and an `initial` below the children
	Reenter                             // `reenter`
	RaisedEvents                        // `raise` and `internal`
	RepeatingTimers                     // `every`
	Guards                              // `guards`
	Tasks                               // `tasks` and `invoke`

	// Statecharts is all of the above.
	Statecharts Feature = 1<<iota - 1
)

// drawFeatures returns the features of one spec. Each that is not omitted has probability 2/3,
// so that the code paths for a spec without it are tested too.
func (r randomSource) drawFeatures(omitted []Feature) (features Feature) {
	allowed := Statecharts
	for _, feature := range omitted {
		allowed &^= feature
	}
	for feature := Feature(1); feature < Statecharts; feature <<= 1 {
		if allowed&feature != 0 && r.drawIndex(3) > 0 {
			features |= feature
		}
	}
	return features
}

// drawFeature returns true with probability 1/n if the spec has the feature, and otherwise false.
func (g *specGenerator) drawFeature(feature Feature, n int) bool {
	return g.hasFeature(feature) && g.drawOneIn(n)
}

func (g *specGenerator) hasFeature(feature Feature) bool { return g.features&feature != 0 }
