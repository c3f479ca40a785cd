package core

import (
	"encoding/json"
	"testing"
)

func TestRawJSONIsStoredInAnyLayout(t *testing.T) {
	type webhook struct {
		Source string
		Body   json.RawMessage
	}
	for body, expected := range map[string]string{
		"":                                   `null`,
		"{\n  \"id\": 9007199254740993\n}\n": `{"id":9007199254740993}`,
		`["<a> & b", "\u00e9"]`:              `["\u003ca\u003e \u0026 b","\u00e9"]`,
	} {
		value := webhook{Source: "gateway"}
		value.Body = append(value.Body, body...)
		encoded, err := jsonCodec[webhook]{&value}.encode()
		if expected = `{"Source":"gateway","Body":` + expected + `}`; err != nil || string(encoded) != expected {
			t.Errorf("the body %q is stored as %s with the error %v, expected %s", body, encoded, err, expected)
		}
		if string(value.Body) != body {
			t.Errorf("encode changed the body %q to %q", body, value.Body)
		}
	}
	if a, b := json.RawMessage(`9007199254740993`), json.RawMessage(`9007199254740992`); isEqual(&a, &b) {
		t.Errorf("%s and %s compare as equal", a, b)
	}
}
