package gemini

import (
	"encoding/json/jsontext"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const requiredNote = "Always include this property."

// relaxRecursiveProperties removes from each "required" list the properties that lead to a
// cyclic reference, which Gemini accepts only in optional properties. The tool still
// requires them, so their descriptions say so. The rest of the schema is unchanged.
func relaxRecursiveProperties(schema jsontext.Value) (jsontext.Value, error) {
	r := schemaRelaxer{root: gjson.ParseBytes(schema), isCyclic: map[string]bool{}, output: schema}
	r.relaxNode(r.root, "")
	return r.output, r.err
}

type schemaRelaxer struct {
	root     gjson.Result
	isCyclic map[string]bool // by reference; true while the reference is being visited
	output   []byte
	err      error
}

// relaxNode edits node and its descendants. prefix is node's sjson path with a trailing dot, or "" for the root.
func (r *schemaRelaxer) relaxNode(node gjson.Result, prefix string) {
	if !node.IsObject() && !node.IsArray() {
		return
	}
	for key, child := range node.ForEach {
		r.relaxNode(child, prefix+gjson.Escape(key.String())+".")
	}
	required := node.Get("required").Array()
	for i, name := range slices.Backward(required) {
		path := "properties." + gjson.Escape(name.Str)
		if property := node.Get(path); r.reachesCycle(property) {
			description := strings.TrimSpace(property.Get("description").Str + " " + requiredNote)
			r.storeEdit(sjson.SetBytes(r.output, prefix+path+".description", description))
			r.storeEdit(sjson.DeleteBytes(r.output, prefix+"required."+strconv.Itoa(i)))
		}
	}
}

func (r *schemaRelaxer) storeEdit(output []byte, err error) {
	r.output, r.err = output, errors.Join(r.err, err)
}

// reachesCycle reports whether a reference in node is cyclic or leads to one that is.
func (r *schemaRelaxer) reachesCycle(node gjson.Result) bool {
	if !node.IsObject() && !node.IsArray() {
		return false
	}
	for key, child := range node.ForEach {
		if key.Str == "$ref" && child.Type == gjson.String && r.followReference(child.Str) || r.reachesCycle(child) {
			return true
		}
	}
	return false
}

// followReference reports whether reference is local, and cyclic or leading to a cycle.
func (r *schemaRelaxer) followReference(reference string) bool {
	if cyclic, visited := r.isCyclic[reference]; visited {
		return cyclic
	}
	location, err := url.Parse(reference)
	if err != nil || !strings.HasPrefix(reference, "#") || !jsontext.Pointer(location.Fragment).IsValid() {
		return false
	}
	target := r.root
	for token := range jsontext.Pointer(location.Fragment).Tokens() {
		target = target.Get(gjson.Escape(token))
	}
	r.isCyclic[reference] = true
	r.isCyclic[reference] = r.reachesCycle(target)
	return r.isCyclic[reference]
}
