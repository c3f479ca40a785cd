package scxml

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/ordain-go/ordain/gen"
	"github.com/ordain-go/ordain/spec"
)

func TestEquivalentFiles(t *testing.T) {
	const clean = "<scxml>\n<!-- Café\nordering -->\n<state id=\"größe\">\n<transition event=\"a\nb\"/>\n</state>\n</scxml>\n"
	encode := func(e encoding.Encoding, declared string) string {
		text, err := e.NewEncoder().String(`<?xml version="1.0" encoding="` + declared + `"?>` + "\n" + clean)
		requireNoError(t, err)
		return text
	}
	expected := importCase(t, testCase{Name: "f", Document: clean}).YAML
	for name, document := range map[string]string{
		"BOM":                encode(unicode.UTF8BOM, "UTF-8"),
		"BOM and Latin-1":    encode(unicode.UTF8BOM, "ISO-8859-1"),
		"UTF-16LE":           encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16"),
		"UTF-16BE":           encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "UTF-16"),
		"UTF-8 named UTF-16": encode(unicode.UTF8, "utf-16"),
		"Latin-1":            encode(charmap.ISO8859_1, "ISO-8859-1"),
		"Mac OS Roman":       encode(charmap.Macintosh, "macintosh"),
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"DOCTYPE":            "<!DOCTYPE scxml>" + clean,
		"Qt Creator":         strings.Replace(clean, "<scxml>", `<scxml xmlns:qt="`+qtEditorNamespace+`" qt:editorversion="4"><qt:editorinfo a="b"/>`, 1),
	} {
		if diff := cmp.Diff(expected, importCase(t, testCase{Name: "f", Document: document}).YAML); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", name, diff)
		}
	}
}

// FuzzImport checks that a document gives either positioned errors or a spec that generates.
func FuzzImport(f *testing.F) {
	for _, c := range loadOwnCases(f) {
		f.Add([]byte(c.Document))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		result, err := Import("f", bytes.NewReader(data), nil)
		if err == nil {
			_, err = gen.Source(result.Spec, gen.Options{Engine: gen.Switch})
			requireNoError(t, err)
			return
		}
		list, _ := errors.AsType[spec.ErrorList](err)
		if len(list) == 0 || list[0].Pos.Line < 1 || list[0].Pos.Column < 1 || strings.Contains(err.Error(), "cannot encode") {
			t.Fatalf("expected positioned errors in the document, got %v", err)
		}
	})
}

func BenchmarkImport(b *testing.B) {
	const state = `<state id="s%[1]d"><onentry><assign location="n" expr="n + 1"/></onentry>
<transition event="e%[1]d" cond="n &lt; 9" target="s0"/><transition event="next" target="s%[1]d"/></state>`
	for _, stateCount := range []int{10, 100, 1000, 10_000, 40_000} {
		document := wrapBody(repeatFormat(state, stateCount))
		b.Run(fmt.Sprint("states=", stateCount), func(b *testing.B) {
			b.SetBytes(int64(len(document)))
			for b.Loop() {
				_, err := Import("f", strings.NewReader(document), nil)
				requireNoError(b, err)
			}
		})
	}
}
