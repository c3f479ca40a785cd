//go:build unix

package bashtool

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/transport"
)

// A Result is what the model receives.
type Result struct {
	// Status is the script's: 128 plus its number for a fatal signal.
	Status   int  `json:"status"`
	TimedOut bool `json:"timed_out,omitzero"`
	// Job is the ID of the background job that has the processes which outlived the script, or 0.
	Job int `json:"job,omitzero"`
	// Note names those processes, and says whether they were killed.
	Note string `json:"note,omitempty"`
	// Segments has the whole script as one, if it ran untracked.
	Segments []Segment `json:"segments"`
}

// A Segment is one top-level command. If a script has too many to fit in MaxOutput,
// adjacent ones are merged under a Command such as "[12 commands]", with the
// status of the last that ran. Failed commands are the last to be merged.
type Segment struct {
	Command string `json:"command"`
	Skipped bool   `json:"skipped,omitzero"`
	Status  *int   `json:"status,omitempty"`
	// Output is stdout and stderr together, without terminal escape sequences. If it is
	// too long, its middle is omitted. Each byte that is not text appears as a question mark.
	Output string `json:"output,omitempty"`
}

func encodeJSON[T Result | jobResult](result T) string {
	text, _ := json.Marshal(result, jsontext.AllowInvalidUTF8(true)) // every value of these types can be encoded
	return string(text)
}

// formatProcesses names the first few processes, in under 400 bytes of JSON.
func formatProcesses(processes []transport.Descendant) string {
	const maxCount, maxCommandSize = 3, 50
	var names []string
	for _, process := range processes[:min(len(processes), maxCount)] {
		command := strings.ToValidUTF8(string(getPrefix([]byte(process.Command), maxCommandSize)), "")
		names = append(names, fmt.Sprintf("%s (pid %d)", replaceBinary([]byte(command)), process.PID))
	}
	if len(processes) > maxCount {
		names = append(names, fmt.Sprintf("and %d more", len(processes)-maxCount))
	}
	return strings.Join(names, ", ")
}

// A draft is a Result whose outputs are not yet truncated.
type draft struct {
	Result
	excerpts []excerpt // by segment index
}

// truncateOutputs returns a Result with at most maxOutputSize bytes of output, and maxEncodedSize bytes of JSON.
func (d draft) truncateOutputs(maxOutputSize, maxEncodedSize int) Result {
	quota := computeQuota(d.excerpts, maxOutputSize)
	if result := d.formatResult(quota); len(encodeJSON(result)) <= maxEncodedSize {
		return result
	}
	// The commands and statuses get at most half, so that they cannot displace the output.
	order := d.rankSegments()
	d = d.mergeExcept(order[:findLargest(len(order), func(count int) bool {
		return len(encodeJSON(d.mergeExcept(order[:count], maxOutputSize).formatResult(0))) <= maxEncodedSize/2
	})], maxOutputSize)
	return d.formatResult(findLargest(computeQuota(d.excerpts, maxOutputSize), func(quota int) bool {
		return len(encodeJSON(d.formatResult(quota))) <= maxEncodedSize
	}))
}

func (d draft) formatResult(quota int) Result {
	d.Segments = slices.Clone(d.Segments)
	for index := range d.Segments {
		d.Segments[index].Output = d.excerpts[index].formatText(quota)
	}
	return d.Result
}

// rankSegments returns the segment indexes by priority: failures, then commands that
// succeeded, then skipped ones. Within each, those nearest to an end of the run come first.
func (d draft) rankSegments() []int {
	order, lastIndex := make([]int, len(d.Segments)), 0
	for index, segment := range d.Segments {
		if order[index] = index; !segment.Skipped {
			lastIndex = index
		}
	}
	getClass := func(index int) int {
		switch segment := d.Segments[index]; {
		case segment.Skipped:
			return 2
		case segment.Status != nil && *segment.Status == 0:
			return 1
		}
		return 0
	}
	getDistance := func(index int) int { return min(index, max(lastIndex-index, index-lastIndex)) }
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(getClass(a)-getClass(b), getDistance(a)-getDistance(b), b-a)
	})
	return order
}

// mergeExcept merges each run of adjacent segments that are not in keptIndexes.
func (d draft) mergeExcept(keptIndexes []int, maxOutputSize int) draft {
	isKept := make([]bool, len(d.Segments))
	for _, index := range keptIndexes {
		isKept[index] = true
	}
	merged := draft{Result: d.Result}
	merged.Segments = nil
	for start := 0; start < len(d.Segments); {
		end := start + 1
		for end < len(d.Segments) && !isKept[start] && !isKept[end] {
			end++
		}
		segment, output := d.Segments[start], d.excerpts[start]
		if end-start > 1 {
			segment, output = Segment{Command: fmt.Sprintf("[%d commands]", end-start), Skipped: true}, excerpt{}
			for index := start; index < end; index++ {
				if output.appendExcerpt(d.excerpts[index], maxOutputSize); !d.Segments[index].Skipped {
					segment.Skipped, segment.Status = false, d.Segments[index].Status
				}
			}
		}
		merged.Segments, merged.excerpts = append(merged.Segments, segment), append(merged.excerpts, output)
		start = end
	}
	return merged
}
