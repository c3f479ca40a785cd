package schema_test

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"log/slog"
	"math"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/executor/internal/schema"
)

type Colour string

func (Colour) Enum() []string { return []string{"red", "green"} }

type IntegerEnum int

func (IntegerEnum) Enum() []string { return []string{"one"} }

type (
	Blob        []byte
	NestedSlice []NestedSlice
	Tree        struct {
		Name     string `json:"name"`
		Left     *Tree  `json:"left,omitempty"`
		Children []Tree `json:"children,omitempty"`
	}
	Base struct {
		ID   int    `json:"id"`
		Note string `json:"note,omitempty"`
	}
	Other      struct{ ID, Extra bool }
	SameKey    struct{ ID bool }
	unexported struct{ Seen bool }
	Chain      struct {
		*Chain
		Link bool
	}
	field[T any] struct{ F T }
)

func requireSchema[T any](t *testing.T) *schema.Schema {
	t.Helper()
	s, err := schema.Derive[T]()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func assertSchema[T any](t *testing.T, expected string) {
	t.Helper()
	var actual, expectedValue any
	for text, target := range map[*string]*any{new(string(requireSchema[T](t).JSON)): &actual, &expected: &expectedValue} {
		if err := json.Unmarshal([]byte(*text), target); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(expectedValue, actual); diff != "" {
		t.Errorf("schema of %T (-expected +actual):\n%s", *new(T), diff)
	}
}

func formatObjectSchema(properties, required string) string {
	return `{"type":"object","additionalProperties":false,"properties":{` + properties + `},"required":[` + required + `]}`
}

func TestSchemasOfValues(t *testing.T) {
	assertSchema[int64](t, `{"type":"integer"}`)
	assertSchema[uint64](t, `{"type":"integer","minimum":0}`)
	assertSchema[int8](t, `{"type":"integer","minimum":-128,"maximum":127}`)
	assertSchema[uint16](t, `{"type":"integer","minimum":0,"maximum":65535}`)
	assertSchema[*big.Int](t, `{"type":"integer"}`)
	assertSchema[jsonv1.Number](t, `{"type":"number"}`)
	assertSchema[time.Time](t, `{"type":"string","format":"date-time"}`)
	assertSchema[netip.Addr](t, `{"type":"string"}`)
	assertSchema[slog.Level](t, `{"type":"string"}`)
	assertSchema[Blob](t, `{"type":"string","contentEncoding":"base64"}`)
	assertSchema[[2]bool](t, `{"type":"array","items":{"type":"boolean"},"minItems":2,"maxItems":2}`)
	assertSchema[[]*Colour](t, `{"type":"array","items":{"type":["null","string"],"enum":["red","green",null]}}`)
	assertSchema[[]*jsontext.Value](t, `{"type":"array","items":true}`)
	assertSchema[map[Colour]any](t, `{"type":"object","properties":{},"propertyNames":{"type":"string","enum":["red","green"]},"additionalProperties":true}`)
	assertSchema[struct{}](t, `{"type":"object","properties":{},"additionalProperties":false}`)
}

func TestSchemasOfStructs(t *testing.T) {
	assertSchema[*struct {
		Plain    bool
		Named    string  `json:"named" jsonschema:"x=1 sets x."`
		Optional float64 `json:",omitzero"`
		Quoted   int64   `json:"quoted,string,omitempty"`
		Hidden   func()  `json:"-"`
		_        chan int
	}](t, formatObjectSchema(`"Plain":{"type":"boolean"},"named":{"type":"string","description":"x=1 sets x."},
		"Optional":{"type":"number"},"quoted":{"type":"string"}`, `"Plain","named"`))

	assertSchema[struct {
		*Base
		unexported
		SameKey `json:"nested"`
		Other   `json:"-"`
		Blob
		Shadow string `json:"id,omitempty"`
	}](t, formatObjectSchema(`"id":{"type":"string"},"note":{"type":"string"},"Seen":{"type":"boolean"},
		"nested":`+formatObjectSchema(`"ID":{"type":"boolean"}`, `"ID"`)+`,"Blob":{"type":["null","string"],"contentEncoding":"base64"}`, `"Seen","nested","Blob"`))

	assertSchema[Chain](t, formatObjectSchema(`"Link":{"type":"boolean"}`, `"Link"`))
}

// A tokenKind has only the unmarshal method of encoding/json/v2.
type tokenKind struct{ kind jsontext.Kind }

func (k *tokenKind) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	k.kind = decoder.PeekKind()
	return decoder.SkipValue()
}

func TestEmbedOptionAndUnmarshalerFrom(t *testing.T) {
	type arguments struct {
		Inner Base `json:",embed"`
		Kind  tokenKind
	}
	assertSchema[arguments](t, formatObjectSchema(`"id":{"type":"integer"},"note":{"type":"string"},"Kind":true`, `"id","Kind"`))
	if actual, err := schema.Decode[arguments](requireSchema[arguments](t), []byte(`{"id":7,"Kind":[]}`)); err != nil || actual != (arguments{Base{ID: 7}, tokenKind{'['}}) {
		t.Errorf("got %+v, %v", actual, err)
	}
	assertDeriveError[struct {
		Rest map[string]int `json:",embed"`
	}](t, "field Rest: the embed option needs a struct")
}

func TestRecursiveTypeHasObjectRoot(t *testing.T) {
	const ref = `{"$ref":"#/$defs/type1"}`
	tree := formatObjectSchema(`"name":{"type":"string"},"left":{"anyOf":[{"type":"null"},`+ref+`]},"children":{"type":["null","array"],"items":`+ref+`}`, `"name"`)
	assertSchema[Tree](t, `{"$defs":{"type1":`+tree+`},`+tree[1:])
	if !requireSchema[*Tree](t).IsObject() || !requireSchema[map[string]int](t).IsObject() || requireSchema[NestedSlice](t).IsObject() {
		t.Error("only structs and maps are objects")
	}
}

func assertDeriveError[T any](t *testing.T, expected string) {
	t.Helper()
	if _, err := schema.Derive[T](); err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("%T: got %v, expected %q", *new(T), err, expected)
	}
}

func TestUnsupportedTypes(t *testing.T) {
	type pointerCycle *pointerCycle
	assertDeriveError[field[[]field[chan int]]](t, "field F: field F: JSON cannot be decoded into chan int")
	assertDeriveError[field[io.Reader]](t, "cannot be decoded into io.Reader")
	assertDeriveError[pointerCycle](t, "cannot be decoded into")
	assertDeriveError[map[bool]int](t, "key of a JSON object cannot be decoded into bool")
	assertDeriveError[IntegerEnum](t, "has an Enum method")
	assertDeriveError[struct{ *unexported }](t, "embedded pointer")
	assertDeriveError[struct {
		Other
		SameKey
	}](t, `two fields have the key "ID"`)
	assertDeriveError[struct {
		F int `json:"€"`
	}](t, `ignores the key "€"`)
}

func assertDecodeError[T any](t *testing.T, input, expected string) {
	t.Helper()
	if _, err := schema.Decode[T](requireSchema[T](t), []byte(input)); err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("%.60s as %T: got %.200v, expected %q", input, *new(T), err, expected)
	}
}

func TestDecodeErrorHasCauseAndPointer(t *testing.T) {
	for input, expected := range map[string]string{
		``:                                     "no JSON value",
		`null`:                                 "expected object, not null",
		`{}`:                                   `missing ["name"]`,
		`{"name":null}`:                        "at /name: expected string, not null",
		`{"NAME":"a"}`:                         `at /NAME: unknown key; the keys are ["name" "left" "children"]`,
		`{"name":"a","name":"b"}`:              "duplicate",
		`{"name":"a"} {}`:                      "text after",
		`{"name":"a","children":[`:             "unexpected EOF",
		"{\"name\":\"\xff\"}":                  "invalid UTF-8",
		`{"name":"a","left":{"children":[3]}}`: "at /left/children/0: expected object, not number",
		`{"name":"a","children":[{}]}`:         `at /children/0: missing ["name"]`,
	} {
		assertDecodeError[*Tree](t, input, expected)
	}
	assertDecodeError[field[*Colour]](t, `{"F":"blue"}`, `at /F: expected one of ["red","green",null]`)
	assertDecodeError[map[Colour]int](t, `{"blue":1}`, `at /blue: expected one of ["red","green"]`)
	assertDecodeError[map[int]int](t, `{"x":1}`, "number x")
	assertDecodeError[field[[2]int]](t, `{"F":[1,2,3]}`, "at /F: expected 2 items, not 3")
	assertDecodeError[field[int8]](t, `{"F":128}`, "F of type int8")
	assertDecodeError[field[int64]](t, `{"F":9223372036854775808}`, "F of type int64")
	assertDecodeError[field[int]](t, `{"F":1.5}`, "F of type int")
	assertDecodeError[field[[]byte]](t, `{"F":"!"}`, "base64")
	assertDecodeError[field[time.Time]](t, `{"F":"noon"}`, `"noon"`)
	assertDecodeError[NestedSlice](t, strings.Repeat("[", 100_000), "max depth")
}

func TestLargeIntegersKeepPrecision(t *testing.T) {
	type numbers struct {
		Low     int64
		High    uint64
		Big     *big.Int
		Untyped any
		Raw     jsontext.Value
	}
	const huge = "123456789012345678901234567890"
	actual, err := schema.Decode[numbers](requireSchema[numbers](t), []byte(`{"Low":-9223372036854775807,"High":18446744073709551615,"Big":`+huge+`,"Untyped":`+huge+`,"Raw":[`+huge+`]}`))
	if err != nil || actual.Low != -math.MaxInt64 || actual.High != math.MaxUint64 || actual.Big.String() != huge || actual.Untyped != jsonv1.Number(huge) || string(actual.Raw) != "["+huge+"]" {
		t.Errorf("got %+v, %v", actual, err)
	}
}

type Plain struct {
	Base
	Big    uint64
	Quoted *int64 `json:",string"`
	Small  [2]int8
	Bytes  Blob
	Nested map[int16][]*SameKey
}

type allTypes struct {
	Plain
	Colour *Colour
	When   time.Time
	Tree   Tree
	Raw    jsontext.Value
}

func drawTree(t *rapid.T, depth int) Tree {
	tree := Tree{Name: rapid.String().Draw(t, "name")}
	for range rapid.IntRange(0, depth).Draw(t, "children") {
		tree.Children, tree.Left = append(tree.Children, drawTree(t, depth-1)), new(drawTree(t, depth-1))
	}
	return tree
}

// Decode inverts encoding/json's Marshal, and agrees with the jsonschema
// validator after one key is removed or added.
func TestRoundTrip(t *testing.T) {
	s := requireSchema[allTypes](t)
	var parsed jsonschema.Schema
	if err := json.Unmarshal(s.JSON, &parsed); err != nil {
		t.Fatal(err)
	}
	validator, err := parsed.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		expected := allTypes{
			Plain:  rapid.Make[Plain]().Draw(t, "plain"),
			Colour: rapid.Ptr(rapid.SampledFrom([]Colour{"red", "green"}), true).Draw(t, "colour"),
			When:   time.Unix(0, rapid.Int64().Draw(t, "when")).UTC(),
			Tree:   drawTree(t, 2),
			Raw:    jsontext.Value(rapid.SampledFrom([]string{`null`, `1e300`, `{"a":[true]}`}).Draw(t, "raw")),
		}
		data, err := jsonv1.Marshal(expected)
		if err != nil {
			t.Fatal(err)
		}
		actual, err := schema.Decode[allTypes](s, data)
		if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
			t.Fatalf("%v (-expected +actual):\n%s", err, diff)
		}

		var members map[string]jsontext.Value
		if err := json.Unmarshal(data, &members); err != nil {
			t.Fatal(err)
		}
		key := rapid.SampledFrom([]string{"note", "id", "Tree", "Colour", "unknown"}).Draw(t, "key")
		if delete(members, key); key == "unknown" {
			members[key] = jsontext.Value("1")
		}
		data, _ = json.Marshal(members)
		var untyped any
		_ = json.Unmarshal(data, &untyped)
		_, decodeErr := schema.Decode[allTypes](s, data)
		if validateErr, valid := validator.Validate(untyped), key == "note"; (decodeErr == nil) != valid || (validateErr == nil) != valid {
			t.Fatalf("with %q changed, Decode returned %v and Validate returned %v", key, decodeErr, validateErr)
		}
	})
}
