// Package schema derives a JSON Schema from a Go type, and validates and decodes JSON against it.
package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Schema is the JSON Schema of one Go type.
type Schema struct {
	JSON jsontext.Value
	// Digest is the [ComputeSchemaDigest] of JSON.
	Digest string
	root   *jsonschema.Schema
	flat   *flatStruct // nil unless the type is one
}

var cache sync.Map // reflect.Type to *Schema

// Derive returns the schema of T, or of what T points to.
func Derive[T any]() (*Schema, error) {
	t := reflect.TypeFor[T]()
	if cached, ok := cache.Load(t); ok {
		return cached.(*Schema), nil
	}
	root, err := inferSchema(t)
	if err != nil {
		return nil, err
	}
	s := &Schema{root: root, flat: newFlatStruct(t, root.Required)}
	if s.JSON, err = Marshal(root); err != nil {
		return nil, err
	}
	s.Digest = ComputeSchemaDigest(s.JSON)
	cache.Store(t, s)
	return s, nil
}

// IsObject reports whether the root type is "object", as a tool's arguments must be.
func (s *Schema) IsObject() bool { return s.root.Type == "object" }

// ComputeSchemaDigest returns a digest of valid JSON that does not depend on white space or key order.
func ComputeSchemaDigest(schema jsontext.Value) string {
	canonical := schema.Clone()
	_ = canonical.Canonicalize() // fails only for invalid JSON
	return ComputeDigest(canonical)
}

// ComputeDigest returns the SHA-256 of data, in hexadecimal.
func ComputeDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
