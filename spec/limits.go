package spec

// The limits on a spec. Parse stops at the first one that is exceeded, and names it in the error.
const (
	// MaxFileSize is the largest file, in bytes.
	MaxFileSize = 8 << 20
	// MaxIndicators is the maximum number of the characters , : ? [ { and of - before
	// white space. Each starts at most two YAML nodes, so the limit bounds the memory
	// of the YAML parser before it runs.
	MaxIndicators = 1_000_000
	// MaxFlowIndicators is the maximum number of the characters , ? [ { in a file that is not
	// JSON. The YAML parser may also buffer every token of a collection in brackets.
	MaxFlowIndicators = 250_000
	// MaxExpandedSize bounds a file once its aliases are expanded. Each node
	// counts as its text plus eight bytes.
	MaxExpandedSize = 16 << 20
	// MaxDepth is the deepest nesting of YAML nodes. A level of states takes two.
	MaxDepth = 256
	// MaxNames is the maximum number of states, and of events and timers together.
	MaxNames = 50_000
	// MaxTokens is the maximum number of tokens in one condition, statement or property.
	MaxTokens = 1000
	// MaxInt is the greatest magnitude of an integer in a spec: JSON holds it
	// exactly, and no sum of MaxTokens of them overflows.
	MaxInt = 1 << 53
	// MaxTimes is the greatest N in "at most N times".
	MaxTimes = 10_000
	// MaxProgramSize bounds the lowered program. Each rule counts once for every atom
	// it applies in, plus the terms of its guard and the states it exits and enters.
	MaxProgramSize = 4_000_000
	// MaxErrors is the maximum number of errors reported for one file.
	MaxErrors = 200
)

// The limits on a system.
const (
	// MaxGroups is the maximum number of entries under `instances`.
	MaxGroups = 256
	// MaxInstances is the maximum number of instances, with each member of a group.
	MaxInstances = 1024
	// MaxLinks is the maximum number of links.
	MaxLinks = 10_000
	// MaxQueues is the maximum number of ordered pairs of instances that a link joins.
	MaxQueues = 100_000
	// MaxCapacity is the greatest `capacity`.
	MaxCapacity = 65_536
)
