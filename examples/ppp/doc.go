// Package ppp has a spec of RFC 1661's option negotiation, and tests that compare
// it with the RFC's table. Two of its properties are false, to show counterexamples.
package ppp
