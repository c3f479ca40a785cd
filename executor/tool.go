package executor

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"reflect"

	"github.com/ordain-go/ordain/executor/internal/schema"
)

// A Tool is a function that the model can call. [NewTool] creates one from a typed
// Go function. Use a struct literal if its schema comes from elsewhere, such as an MCP server.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of its arguments.
	Schema jsontext.Value
	// Run may be called from several goroutines at once, and should return soon
	// after ctx ends. args is a JSON object that has not been validated against
	// Schema. The model receives the result or the error.
	Run func(ctx context.Context, args jsontext.Value) (string, error)
	// Sequential makes a call start after every earlier call of its turn has ended, and end before any later one starts.
	Sequential bool
	// Idempotent makes a call that a crash interrupted run again. Otherwise the model is told that it was interrupted.
	Idempotent bool

	err           error          // from NewTool
	derivedSchema *schema.Schema // set by NewTool, whose Run validates args
}

// hasDerivedSchema reports whether Schema is still the one that NewTool derived, which is valid and has a cached digest.
func (t *Tool) hasDerivedSchema() bool {
	return t.derivedSchema != nil && bytes.Equal(t.Schema, t.derivedSchema.JSON)
}

func (t *Tool) getSchemaDigest() string {
	if t.hasDerivedSchema() {
		return t.derivedSchema.Digest
	}
	return schema.ComputeSchemaDigest(t.Schema)
}

func (t *Tool) invokeHandler(ctx context.Context, args []byte) (string, error) {
	if t.derivedSchema == nil && !isObject(args) {
		return "", errNonObjectArguments
	}
	return t.Run(ctx, args)
}

func isObject(value jsontext.Value) bool { return value.Kind() == '{' && value.IsValid() }

// NewTool returns a tool whose arguments are an In, which is a struct or a map.
// The model receives an Out as JSON, or a string or an [Image] unchanged.
//
// A field is required unless it has omitempty or omitzero, and its jsonschema
// tag describes it. A string type with a method Enum() []string takes only those values.
func NewTool[In, Out any](name, description string, run func(context.Context, In) (Out, error)) Tool {
	arguments, err := schema.Derive[In]()
	if err == nil && !arguments.IsObject() {
		err = fmt.Errorf("the argument type is %s, expected a struct or a map", reflect.TypeFor[In]())
	}
	if err != nil || run == nil {
		return Tool{Name: name, err: err}
	}
	return Tool{Name: name, Description: description, Schema: arguments.JSON, derivedSchema: arguments, Run: func(ctx context.Context, args jsontext.Value) (string, error) {
		in, err := decodeArguments[In](arguments, args)
		if err != nil {
			return "", err
		}
		out, err := run(ctx, in)
		if err != nil {
			return "", err
		}
		if image, ok := any(out).(Image); ok {
			return "", AttachImages(ctx, image)
		}
		return encodeResult(out)
	}}
}

func decodeArguments[T any](s *schema.Schema, args []byte) (T, error) {
	value, err := schema.Decode[T](s, args)
	if err != nil {
		return value, fmt.Errorf("%w: %w", errInvalidArguments, err)
	}
	return value, nil
}

func encodeResult[T any](result T) (string, error) {
	if text, ok := any(result).(string); ok {
		return text, nil
	}
	encoded, err := schema.Marshal(result)
	return string(encoded), err
}
