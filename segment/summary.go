package segment

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Summary returns a table of the segments, with each one's status and a bar
// that shows when it ran.
func (r *Report) Summary() string {
	if r.Untracked != "" {
		return "untracked: " + FormatFirstLine(r.Untracked)
	}
	rows := []string{fmt.Sprintf("%3s  %-7s  %9s  %-*s  %s", "#", "status", "time", barWidth, "", "command")}
	for i, result := range r.Results {
		status, elapsed := "skipped", ""
		switch {
		case result.Code != nil:
			status, elapsed = strconv.Itoa(*result.Code), result.Timing.String()
		case result.Began:
			status = "running"
		case r.Code == nil:
			status = ""
		}
		rows = append(rows, fmt.Sprintf("%3d  %-7s  %9s  %-*s  %s", i, status, elapsed, barWidth, r.formatBar(result), FormatFirstLine(result.Source)))
	}
	return strings.Join(rows, "\n")
}

const barWidth = 20

func (r *Report) formatBar(result Result) string {
	if result.Code == nil || r.Timing.ElapsedNS <= 0 {
		return ""
	}
	toColumns := func(ns int64) int { return int(float64(ns) / float64(r.Timing.ElapsedNS) * barWidth) }
	start := min(max(toColumns(result.Timing.Started.Sub(r.Timing.Started).Nanoseconds()), 0), barWidth-1)
	return strings.Repeat(" ", start) + strings.Repeat("#", min(max(toColumns(result.Timing.ElapsedNS), 1), barWidth-start))
}

// String returns the elapsed time, to three significant digits or a whole second.
func (t Timing) String() string {
	d, unit := time.Duration(t.ElapsedNS), time.Microsecond
	for d >= 1000*unit && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

// FormatFirstLine returns the start of a segment's source, on one line and safe to print to a terminal.
func FormatFirstLine(source string) string {
	first, _, _ := strings.Cut(source, "\n")
	if first = fmt.Sprintf("%.100s", first); first != source {
		first += " ..."
	}
	return ReplaceControlCharacters(first)
}

// ReplaceControlCharacters returns line with its control characters replaced.
func ReplaceControlCharacters(line string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, line)
}
