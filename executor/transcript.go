package executor

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// maxExcerptBytes limits the arguments of one call, and its result, in a transcript.
const maxExcerptBytes = 16 << 10

// formatTranscript returns messages as text, which any model accepts whatever tools it has. It is never empty.
func formatTranscript(messages []Message) string {
	var transcript strings.Builder
	writeEntry := func(label, text string, images []Image) {
		fmt.Fprintf(&transcript, "[%s]\n%s%s\n", label, toValidUTF8(text), strings.Repeat(" (image)", len(images)))
	}
	for i := range messages {
		m := &messages[i]
		if m.Role != RoleTool && !isContinuation(m) {
			writeEntry(string(m.Role), m.Text, m.Images)
		}
		for _, call := range m.Calls {
			writeEntry("call "+call.Name, formatExcerpt(call.Args), nil)
		}
		for _, result := range m.Results {
			label := "result of "
			if result.IsError {
				label = "error from "
			}
			writeEntry(label+result.Name, formatExcerpt(result.Content), result.Images)
		}
	}
	return transcript.String()
}

// formatExcerpt returns text, with a count of bytes in place of its middle if it exceeds maxExcerptBytes.
func formatExcerpt(text string) string {
	if len(text) <= maxExcerptBytes {
		return text
	}
	head, tailStart := truncateText(text, maxExcerptBytes/2), len(truncateText(text, len(text)-maxExcerptBytes/2))
	return fmt.Sprintf("%s\n(%d bytes omitted)\n%s", head, tailStart-len(head), text[tailStart:])
}

// truncateText returns the longest prefix of text that has at most maxBytes and splits no character.
func truncateText(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	for maxBytes > 0 && !utf8.RuneStart(text[maxBytes]) {
		maxBytes--
	}
	return text[:maxBytes]
}
