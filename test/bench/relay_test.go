//go:build linux

package bench

import (
	"os/exec"
	"testing"
)

// Each stream that the command relays is compared with cat on the same stream.
func BenchmarkRun200MB(b *testing.B) {
	ordain := buildOrdain(b)
	newPipeline := func(name, script string) implementation {
		return implementation{name, func() {
			requireNoError(b, exec.Command("bash", "-o", "pipefail", "-c", script+" | cat >/dev/null", ordain, "head", "-c", "200000000", "/dev/zero").Run())
		}}
	}
	b.Run("output", func(b *testing.B) {
		compareInterleaved(b, 1.1, newPipeline("cat", `"$@" | cat`), newPipeline("ordain", `"$0" run -- "$@" </dev/null`))
	})
	b.Run("both-ways", func(b *testing.B) {
		compareInterleaved(b, 1.1, newPipeline("cat", `"$@" | cat | cat | cat`), newPipeline("ordain", `"$@" | "$0" run -- cat`))
	})
}
