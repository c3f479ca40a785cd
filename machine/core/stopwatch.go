package core

import (
	"sync/atomic"
	"time"
)

// A stopwatch measures from its epoch, which takes half the time of time.Now.
type stopwatch struct{ epoch time.Time }

func (s stopwatch) readClock() time.Duration { return time.Since(s.epoch) }

func (s stopwatch) getTime(elapsed time.Duration) time.Time { return s.epoch.Add(elapsed).UTC() }

const (
	// A burst is burstReadCount readings within maxReadingAge.
	burstReadCount = 256
	maxReadingAge  = time.Millisecond
	// maxReadingUses bounds the reuse of a reading even if the timer that expires it is late.
	maxReadingUses = 16
)

// A cachingStopwatch is exact, except in a burst. There the clock would cost more than a step,
// so it reuses a reading for up to maxReadingAge. One goroutine at a time may call readCachedClock.
type cachingStopwatch struct {
	stopwatch
	reading     time.Duration
	readCount   uint
	windowStart time.Duration // the reading at the last multiple of burstReadCount
	isReusable  atomic.Bool   // a timer clears it
}

func (s *cachingStopwatch) readCachedClock() time.Duration {
	if s.readCount++; s.readCount%maxReadingUses == 0 || !s.isReusable.Load() {
		s.refreshReading()
	}
	return s.reading
}

func (s *cachingStopwatch) refreshReading() {
	if s.reading = s.readClock(); s.readCount%burstReadCount != 0 {
		return
	}
	// A window of zero is virtual time, as in testing/synctest, which must stay exact.
	if window := s.reading - s.windowStart; 0 < window && window < maxReadingAge && !s.isReusable.Swap(true) {
		time.AfterFunc(maxReadingAge, func() { s.isReusable.Store(false) })
	}
	s.windowStart = s.reading
}
