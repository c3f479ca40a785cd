package core

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCachingStopwatch(t *testing.T) {
	for _, test := range []struct {
		name             string
		interval, maxLag time.Duration
	}{
		{"virtual time", 0, 0},
		{"sparse readings", 10 * time.Microsecond, 0},
		{"burst", time.Microsecond, (maxReadingUses - 1) * time.Microsecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := cachingStopwatch{epoch: time.Now()}
			var maxLag time.Duration
			for range 4*burstReadCount + 1 {
				time.Sleep(test.interval)
				maxLag = max(maxLag, s.readClock()-s.readCachedClock())
			}
			if maxLag != test.maxLag {
				t.Errorf("%s: the largest lag is %s, expected %s", test.name, maxLag, test.maxLag)
			}
			time.Sleep(maxReadingAge + 1)
			if actual, expected := s.readCachedClock(), s.readClock(); actual != expected {
				t.Errorf("%s: after a pause the reading is %s, expected %s", test.name, actual, expected)
			}
		})
	}
}
