package schema

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
)

// Callers' types keep their encoding/json representation, in which a time.Duration is an
// integer and a byte array is an array. Schemas describe it, and checkpoints hold their digests.
var (
	marshalOptions   = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
	unmarshalOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.WithUnmarshalers(json.UnmarshalFromFunc(unmarshalExactNumber)))
)

// Marshal encodes a value of a caller's type. It leaves <, > and & unescaped, since a model reads the result.
func Marshal[T any](value T) ([]byte, error) { return json.Marshal(value, marshalOptions) }

// Unmarshal decodes data into a caller's type. A number in an interface becomes a [jsonv1.Number], which keeps every digit.
func Unmarshal[T any](data []byte, target *T) error {
	return json.Unmarshal(data, target, unmarshalOptions)
}

func unmarshalExactNumber(decoder *jsontext.Decoder, target *any) error {
	if decoder.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	number, err := decoder.ReadValue()
	*target = jsonv1.Number(number)
	return err
}
