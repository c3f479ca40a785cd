package spec_test

import (
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"testing"
	"unicode/utf16"
)

func toCRLF(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func encodeUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// encodings has the encodings and line endings in which editors save a file.
var encodings = map[string]func(string) string{
	"UTF-8":             func(text string) string { return text },
	"UTF-8 with a BOM":  func(text string) string { return "\uFEFF" + text },
	"CRLF":              toCRLF,
	"CR":                func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	"UTF-16LE and CRLF": func(text string) string { return encodeUTF16(binary.LittleEndian, toCRLF(text)) },
	"UTF-16BE":          func(text string) string { return encodeUTF16(binary.BigEndian, text) },
}

func TestEquivalentSyntaxHasTheSameDigest(t *testing.T) {
	texts := map[string]string{}
	for _, path := range globFiles(t, "testdata/same/*") {
		texts[path] = readFile(t, path)
	}
	plain := []byte(texts["testdata/same/plain.json"])
	compact, tabbed := jsontext.Value(plain).Clone(), jsontext.Value(plain).Clone()
	if compact.Compact() != nil || tabbed.Indent() != nil {
		t.Fatal("plain.json is not JSON")
	}
	texts["compact JSON"], texts["JSON with tabs"] = compact.String(), tabbed.String()
	texts["JSON with a margin of tabs"] = "\t" + strings.ReplaceAll(tabbed.String(), "\n", "\t\n\t")
	texts["JSON with breaks before colons"] = strings.ReplaceAll(tabbed.String(), `": `, "\"\n: ")
	texts["no last line break"] = strings.TrimSpace(texts["testdata/same/clean.yaml"])

	expected := parseSpec(t, texts["testdata/same/clean.yaml"]).ComputeDigest()
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			for encoding, encode := range encodings {
				if actual := parseSpec(t, encode(text)).ComputeDigest(); actual != expected {
					t.Errorf("saved as %s, the digest is %s, expected %s", encoding, actual, expected)
				}
			}
		})
	}
}

func TestJSONStringsKeepTheirText(t *testing.T) {
	for _, literal := range []string{
		`"\ud83d\ude00 \/ \\ud83d \" \u00e9"`,
		"\"a \u2028 b \u0085 c \u007f d \uFEFF e\"",
		`"half \ud83d a pair"`,
	} {
		var expected string
		if err := json.Unmarshal([]byte(literal), &expected, jsontext.AllowInvalidUTF8(true)); err != nil {
			t.Fatal(err)
		}
		if actual := parseSpec(t, `{"machine": "m", "doc": `+literal+`, "initial": "a", "states": {"a": null}}`).Doc; actual != expected {
			t.Errorf("%s reads as %q, expected %q", literal, actual, expected)
		}
	}
}

func TestDigestChangesWithSemantics(t *testing.T) {
	clean := readFile(t, "testdata/same/clean.yaml")
	seen := map[string]string{parseSpec(t, clean).ComputeDigest(): "the clean spec"}
	for _, edit := range [][2]string{
		{"pump", "valve"},
		{"level: 0..3", "level: 0..4"},
		{"level: 0..3", "level: {type: 0..3, default: 1}"},
		{"level: 0..3", "level: {type: 0..3, check: 0..2}"},
		{"1s", "2s"},
		{"arrives: true", "arrives: busy"},
		{"arrives: true", "fair: true"},
		{"initial: idle", "initial: busy"},
		{"entry:", "exit:"},
		{"and mode", "or mode"},
		{"= event.amount", "= 1"},
		{"cooldown: idle", "cooldown: busy"},
		{"final: true", "final: false"},
		{" within cooldown", ""},
		{"leads to report", "leads to halt"},
		{"fill.amount > 0", "fill.amount > 1"},
	} {
		digest := parseSpec(t, strings.Replace(clean, edit[0], edit[1], 1)).ComputeDigest()
		if other, taken := seen[digest]; taken {
			t.Errorf("%q has the same digest as %q", edit[1], other)
		}
		seen[digest] = edit[1]
	}
}
