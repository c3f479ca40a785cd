//go:build unix

package bashtool

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/segment"
)

func collectOutputs(limit, chunkSize int, outputs []string) *collector {
	c := newCollector(limit)
	c.handleMessage(segment.Message{Type: segment.Hello, Segments: make([]string, len(outputs))})
	for i, output := range outputs {
		c.handleMessage(segment.Message{Type: segment.Begin, Index: i})
		for chunk := range slices.Chunk([]byte(output), chunkSize) {
			_, _ = c.Write(chunk)
		}
	}
	return c
}

func TestEveryByteIsKeptOrCounted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		outputs := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("abé€😀")), 0, 80, -1), 1, 8).Draw(t, "outputs")
		limit, keptSize := rapid.IntRange(1, 200).Draw(t, "limit"), 0
		excerpts := collectOutputs(limit, rapid.IntRange(1, 50).Draw(t, "chunk size"), outputs).excerpts
		for i, e := range excerpts {
			text := e.formatText(computeQuota(excerpts, limit))
			whole, parts := outputs[i], strings.Split(text, "\n")
			if text == whole {
				keptSize += len(text)
				continue
			}
			if len(parts) != 3 || len(whole) <= limit/len(outputs) || len(strings.Join(outputs, "")) <= limit {
				t.Fatalf("%q became %q", whole, text)
			}
			size := len(parts[0]) + len(parts[2])
			if keptSize += size; !strings.HasPrefix(whole, parts[0]) || !strings.HasSuffix(whole, parts[2]) || parts[1] != fmt.Sprintf("[%d bytes left out]", len(whole)-size) {
				t.Fatalf("%q became %q", whole, text)
			}
		}
		if keptSize > limit {
			t.Fatalf("kept %d bytes", keptSize)
		}
	})
}

func TestTruncatedResultFitsAndAccountsForEveryByte(t *testing.T) {
	notice := regexp.MustCompile(`\n\[(\d+) bytes left out\]\n`)
	rapid.Check(t, func(t *rapid.T) {
		var outputs []string
		var segments []Segment
		for range rapid.IntRange(1, 60).Draw(t, "segment count") {
			unit := rapid.SampledFrom([]string{"", "a", "\"", "é\n", "😀"}).Draw(t, "unit")
			outputs = append(outputs, strings.Repeat(unit, rapid.IntRange(0, 2000).Draw(t, "repeat count")))
			command := strings.Repeat(`"`, rapid.IntRange(0, 100).Draw(t, "command size"))
			segments = append(segments, Segment{Command: command, Status: new(rapid.IntRange(0, 1).Draw(t, "status"))})
		}
		limit := rapid.IntRange(minEncodedSize, 20000).Draw(t, "limit")
		result := draft{Result{Segments: segments}, collectOutputs(limit, 700, outputs).excerpts}.truncateOutputs(limit, limit)
		if size := len(encodeJSON(result)); size > limit {
			t.Fatalf("the result has %d bytes", size)
		}
		remaining := strings.Join(outputs, "")
		for _, segment := range result.Segments {
			head, tail, omittedSize := segment.Output, "", 0
			if match := notice.FindStringSubmatch(head); match != nil {
				head, tail, _ = strings.Cut(head, match[0])
				omittedSize, _ = strconv.Atoi(match[1])
			}
			if !strings.HasPrefix(remaining, head) || !strings.HasPrefix(remaining[len(head)+omittedSize:], tail) {
				t.Fatalf("%q does not continue the output", segment.Output)
			}
			remaining = remaining[len(head)+omittedSize+len(tail):]
		}
		if remaining != "" {
			t.Fatalf("%d bytes are neither kept nor counted", len(remaining))
		}
	})
}

func TestManyLongOutputsTakeLittleMemory(t *testing.T) {
	const limit = 32 << 10
	retainedSize := 0
	for _, e := range collectOutputs(limit, limit, slices.Repeat([]string{strings.Repeat("x", 3*limit)}, 500)).excerpts {
		retainedSize += cap(e.head) + cap(e.tail)
	}
	if retainedSize > 32*limit {
		t.Errorf("500 segments retain %d bytes", retainedSize)
	}
}
