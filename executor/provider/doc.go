// Package provider holds the backends for [executor.Run], one package per
// provider, so that a program links only the SDK it uses: claude, gpt and gemini.
//
// [executor.Run]: https://pkg.go.dev/github.com/ordain-go/ordain/executor#Run
package provider
