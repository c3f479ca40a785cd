package transport_test

import (
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/transport"
)

func TestLockedBufferRetainsTheLastBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, all := transport.LockedBuffer{Limit: rapid.IntRange(1, 40).Draw(t, "limit")}, ""
		for _, text := range rapid.SliceOf(rapid.String()).Draw(t, "writes") {
			n, err := b.Write([]byte(text))
			all += text
			if expected := all[max(len(all)-b.Limit, 0):]; n != len(text) || err != nil || b.String() != expected {
				t.Fatalf("Write(%q) = %d, %v and left %q, expected %q", text, n, err, b.String(), expected)
			}
		}
	})
}

func TestLockedBufferHasDefaultLimitAndAllowsConcurrentUse(t *testing.T) {
	var b transport.LockedBuffer
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			_, _ = b.Write([]byte(strings.Repeat("x", transport.DefaultBufferLimit/2)))
			if b.String() == "" {
				t.Error("the buffer is empty")
			}
		})
	}
	if writers.Wait(); len(b.String()) != transport.DefaultBufferLimit {
		t.Errorf("retained %d bytes", len(b.String()))
	}
}
