//go:build unix

package segment

import (
	"bytes"
	"unicode/utf8"
)

// A textDecoder converts output to valid UTF-8. For each stream, it holds the
// leading bytes of a character whose remaining bytes have not been read.
type textDecoder map[Stream][]byte

// decodeChunk returns the complete characters that end in data.
func (d textDecoder) decodeChunk(stream Stream, data []byte) string {
	if len(d[stream]) > 0 {
		data = append(d[stream], data...)
	}
	length := countCompleteBytes(data)
	d[stream] = bytes.Clone(data[length:])
	return replaceInvalidBytes(data[:length])
}

// flushStream returns what the decoder holds for stream.
func (d textDecoder) flushStream(stream Stream) string {
	defer delete(d, stream)
	return replaceInvalidBytes(d[stream])
}

// replaceInvalidBytes replaces each invalid byte with U+FFFD. JSON encoding
// would do the same, but after the text had been counted toward [MaxOutput].
func replaceInvalidBytes(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	return string(bytes.Runes(data))
}

// countCompleteBytes returns the length of data without any incomplete character at its end.
func countCompleteBytes(data []byte) int {
	for i := len(data) - 1; i >= max(len(data)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}

// truncateText returns the longest prefix of valid text that has whole characters and at most limit bytes.
func truncateText(text string, limit int) string {
	for limit < len(text) && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:min(limit, len(text))]
}
