package core

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"reflect"
	"slices"
)

// An opaqueCodec converts a value of a Go type that the spec cannot read to and from JSON.
type opaqueCodec interface {
	encode() (jsontext.Value, error)
	decode(data jsontext.Value) error
	// copyFrom takes the value of another codec of the same type.
	copyFrom(source opaqueCodec)
}

// opaqueOptions follow encoding/json, which wrote version 1 snapshots and can
// represent time.Duration. An unknown member is an error, since it would be lost.
var opaqueOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.RejectUnknownMembers(true))

type jsonCodec[T any] struct{ value *T }

func (c jsonCodec[T]) encode() (jsontext.Value, error) {
	// null stands for the zero value, even of a type that JSON cannot otherwise hold.
	if isZero(c.value) {
		return jsontext.Value("null"), nil
	}
	data, err := json.Marshal(c.value, opaqueOptions)
	if err != nil {
		return nil, err
	}
	var decoded T
	if err := (jsonCodec[T]{&decoded}).decode(data); err != nil || !isEqual(c.value, &decoded) {
		return nil, fmt.Errorf("this %s does not survive a JSON round trip", reflect.TypeFor[T]())
	}
	return data, nil
}

func (c jsonCodec[T]) decode(data jsontext.Value) error {
	// Decoding in place would write through pointers and maps that copies of the data share.
	var decoded T
	if data.Kind() != 'n' {
		if err := json.Unmarshal(data, &decoded, opaqueOptions); err != nil {
			return fmt.Errorf("the value does not fit the type %s: %w", reflect.TypeFor[T](), err)
		}
	}
	*c.value = decoded
	return nil
}

func (c jsonCodec[T]) copyFrom(source opaqueCodec) { *c.value = *source.(jsonCodec[T]).value }

func isZero[T any](value *T) bool { return reflect.ValueOf(value).Elem().IsZero() }

// A storedError is an error as a snapshot holds it.
type storedError struct {
	Message string `json:"message"`
	// Wraps has the message of each error in the original's tree.
	Wraps []string `json:"wraps,omitempty"`
}

func (e *storedError) Error() string { return e.Message }

// Is compares messages, so that [errors.Is] still finds a sentinel error.
func (e *storedError) Is(target error) bool {
	return target.Error() == e.Message || slices.Contains(e.Wraps, target.Error())
}

func appendWrappedMessages(messages []string, err error) []string {
	var wrapped []error
	switch err := err.(type) { //nolint:errorlint // this walks the tree itself
	case *storedError:
		return append(messages, err.Wraps...)
	case interface{ Unwrap() error }:
		wrapped = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		wrapped = err.Unwrap()
	}
	for _, child := range wrapped {
		if child != nil {
			messages = appendWrappedMessages(append(messages, child.Error()), child)
		}
	}
	return messages
}

type errorCodec struct{ value *error }

func (c errorCodec) encode() (jsontext.Value, error) {
	var stored *storedError
	if err := *c.value; err != nil {
		stored = &storedError{err.Error(), appendWrappedMessages(nil, err)}
	}
	return json.Marshal(stored, opaqueOptions)
}

func (c errorCodec) decode(data jsontext.Value) error {
	var stored *storedError
	if err := (jsonCodec[*storedError]{&stored}).decode(data); err != nil {
		return err
	}
	if *c.value = nil; stored != nil {
		*c.value = stored
	}
	return nil
}

func (c errorCodec) copyFrom(source opaqueCodec) { *c.value = *source.(errorCodec).value }
