package transport

import (
	"context"
	"time"
)

// pollWhile calls condition after each interval, which doubles up to maxInterval.
// It returns nil once condition is false, or the error of ctx once that ends.
func pollWhile(ctx context.Context, interval, maxInterval time.Duration, condition func() bool) error {
	for ; ; interval = min(2*interval, maxInterval) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval):
		}
		if !condition() {
			return nil
		}
	}
}
