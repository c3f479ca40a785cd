// Package spec reads lifecycle specs.
//
// [Parse] and [Load] turn a YAML or JSON file into a type-checked [Spec], or
// into an [ErrorList] with the position of every error.
//
// A Spec holds the state tree as written, and a [Program] in which nesting,
// priority and the order of exits and entries are already resolved. The
// interpreter, the checker and the generator all read that program, so what is
// proved is what is generated.
//
// # Related packages
//
// The language is described in docs/spec-language.md. Given a Spec,
// [github.com/ordain-go/ordain/spec/check] proves it,
// [github.com/ordain-go/ordain/spec/sim] runs it,
// [github.com/ordain-go/ordain/spec/verify] checks a trace against it, and
// [github.com/ordain-go/ordain/gen] turns it into Go.
package spec
