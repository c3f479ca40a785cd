//go:build unix

package bashtool

import "time"

// A job is a process tree that runs between calls, until its last process exits.
type job struct {
	*execution
	id int
	// hasScript is false if the script has ended, and only its descendants are left.
	hasScript bool
	timeout   time.Duration // 0 means none

	ended   chan struct{}
	outcome jobResult // set before ended is closed
}

// A jobResult is what the model receives about a job.
type jobResult struct {
	Job     int  `json:"job"`
	Running bool `json:"running"`
	// Status is that of a script that was started in the background, once the job has ended.
	Status   *int   `json:"status,omitempty"`
	TimedOut bool   `json:"timed_out,omitzero"`
	Note     string `json:"note,omitempty"`
	Output   string `json:"output,omitempty"`
}

func (j *job) superviseTree() {
	defer close(j.ended)
	defer j.releaseTree()
	j.outcome.Job = j.id
	if j.timeout > 0 {
		timer := time.AfterFunc(j.timeout, j.abortTree)
		defer func() { j.outcome.TimedOut = !timer.Stop() }()
	}
	if j.hasScript {
		if status, err := j.waitForStatus(); err != nil {
			j.outcome.Note = err.Error()
		} else {
			j.outcome.Status = &status
		}
	}
	j.waitForDescendants(nil)
}

func (j *job) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

// takeResult returns the JSON of the job's state, with the output since the previous call.
func (j *job) takeResult(options Options) string {
	result := jobResult{Job: j.id, Running: true}
	if j.hasEnded() { // before the output is taken, so that an ended job has no more
		result = j.outcome
	}
	output := j.output.takeExcerpts()[0]
	encodeWithQuota := func(quota int) string {
		result.Output = output.formatText(quota)
		return encodeJSON(result)
	}
	return encodeWithQuota(findLargest(min(output.totalSize, options.getMaxOutput()), func(quota int) bool {
		return len(encodeWithQuota(quota)) <= options.getMaxEncodedSize()
	}))
}
