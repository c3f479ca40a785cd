// Package soak tests transport, segment and executor with random signals, stalled readers
// and large outputs, concurrently and under CPU load. Its tests run on Linux.
//
//	go test -race -v . -soak.time 2m -soak.seed 7
//
// The seed fixes what each trial does, but not how the trials interleave.
package soak
