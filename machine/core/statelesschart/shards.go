package statelesschart

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/qmuntal/stateless"
)

const maxShards = 64

var shardCount = uint32(min(4*runtime.NumCPU(), maxShards))

// Shards distributes a few copies of a machine's charts among its instances. A chart
// is slow to build and has a lock of its own, so one for each instance would slow
// construction, and one for all would make cores contend.
type Shards struct {
	next   atomic.Uint32
	copies [maxShards]struct {
		once   sync.Once
		charts []*stateless.StateMachine
	}
}

// getNext returns the next copy in rotation, and builds it at its first use.
func (s *Shards) getNext(regionCount int, configure func([]*stateless.StateMachine)) []*stateless.StateMachine {
	shard := &s.copies[s.next.Add(1)%shardCount]
	shard.once.Do(func() {
		for range regionCount {
			shard.charts = append(shard.charts, newChart())
		}
		configure(shard.charts)
	})
	return shard.charts
}
