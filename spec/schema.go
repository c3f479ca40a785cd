package spec

import _ "embed"

//go:embed schema.json
var schema string

// JSONSchema returns a JSON Schema (draft 7) for spec and system files, with which an editor
// can complete, explain and flag keys. It covers keys and shapes only, so [Parse]
// refuses some files that it allows.
func JSONSchema() string { return schema }
