package failure

import (
	"math"
	"net/http"
	"strconv"
	"time"
)

// parseRetryAfter returns the retry delay that header requests, or zero.
func parseRetryAfter(header http.Header, now time.Time) time.Duration {
	if delay := ParseDelay(header.Get("Retry-After-Ms"), time.Millisecond); delay > 0 {
		return delay
	}
	value := header.Get("Retry-After")
	until, err := http.ParseTime(value)
	if err != nil {
		return ParseDelay(value, time.Second)
	}
	// The date is relative to the server's clock, which may be skewed.
	if serverTime, err := http.ParseTime(header.Get("Date")); err == nil {
		now = serverTime
	}
	return max(until.Sub(now), 0)
}

// ParseDelay parses count as a non-negative decimal number of units. It returns zero for any other text.
func ParseDelay(count string, unit time.Duration) time.Duration {
	n, err := strconv.ParseFloat(count, 64)
	switch n *= float64(unit); {
	case err != nil || math.IsNaN(n) || n < 0:
		return 0
	case n >= math.MaxInt64:
		return math.MaxInt64
	}
	return time.Duration(n)
}
