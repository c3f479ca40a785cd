// Package durable has what a program uses with a machine that was generated with
// `ordain gen --durable`: the errors, the context helpers, and the [Backend] that
// stores its instances. The backends are the modules sqlite, postgres and temporal
// below this directory.
//
// A backend knows no spec. It stores [InstanceData], and calls a generated
// [Program] to run steps and hooks.
package durable
