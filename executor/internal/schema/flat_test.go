package schema

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type flatArguments struct {
	Path    string `json:"path"`
	Count   int32  `json:"count,omitzero"`
	Force   bool   `json:",omitempty"`
	Skipped string `json:"-"`
}

func TestFlatStructDecodesAsAnyOtherType(t *testing.T) {
	flat, err := Derive[flatArguments]()
	if err != nil || flat.flat == nil {
		t.Fatalf("got %+v and the error %v, expected a flat struct", flat, err)
	}
	general := &Schema{root: flat.root}
	validMembers := []string{`"path":"a"`, `"path" : "\"é\u00e9\n"`, `"count":-7`, `"count":-0`, `"Force":true`, `"Force":false`}
	keys := rapid.SampledFrom([]string{`"path"`, `"count"`, `"Force"`, `"force"`, `"Skipped"`, `"-"`, `"p\u0061th"`, `path`, `1`})
	values := rapid.SampledFrom([]string{`""`, `"1"`, `"\ud800"`, "\"\xff\"", `"a`, `1`, `01`, `1.0`, `1e2`, `2147483648`, `true`, `null`, `[]`, `{}`, ``})
	anyMember := rapid.Custom(func(t *rapid.T) string { return keys.Draw(t, "key") + ":" + values.Draw(t, "value") })
	fastCount := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			members := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(validMembers), anyMember), 0, 3).Draw(t, "members")
			format := rapid.SampledFrom([]string{"{%s}", " {%s}\r\n", "{%s}", "{%s", "{%s,}", "{%s}{}", "{%s]", "[%s]", "%s"}).Draw(t, "format")
			data := fmt.Appendf(nil, format, strings.Join(members, ","))
			expected, expectedErr := Decode[flatArguments](general, data)
			if actual, err := Decode[flatArguments](flat, data); actual != expected || fmt.Sprint(err) != fmt.Sprint(expectedErr) {
				t.Fatalf("%s: got %+v and %v, expected %+v and %v", data, actual, err, expected, expectedErr)
			}
			if flat.flat.decodeValue(data, reflect.ValueOf(new(flatArguments)).Elem()) {
				fastCount++
			}
		}
	})
	if fastCount == 0 {
		t.Error("no input was decoded in one pass")
	}
}
