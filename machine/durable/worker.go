package durable

import "time"

// WorkerConfig holds the settings of a worker.
type WorkerConfig struct {
	Concurrency                  int
	MinRetryDelay, MaxRetryDelay time.Duration
	LeaseDuration, PollInterval  time.Duration
}

// A WorkerOption changes a setting of RunWorker. A value of zero or less keeps the default.
type WorkerOption func(*WorkerConfig)

// NewWorkerConfig returns the defaults, with the options applied.
func NewWorkerConfig(options ...WorkerOption) WorkerConfig {
	config := WorkerConfig{
		Concurrency: 1000, MinRetryDelay: time.Second, MaxRetryDelay: 5 * time.Minute,
		LeaseDuration: 10 * time.Second, PollInterval: 200 * time.Millisecond,
	}
	for _, option := range options {
		option(&config)
	}
	return config
}

func setIfPositive[T int | time.Duration](setting *T, value T) {
	if value > 0 {
		*setting = value
	}
}

// WithConcurrency limits the actions that a worker runs at once, and separately its tasks. The default is 1,000.
func WithConcurrency(limit int) WorkerOption {
	return func(c *WorkerConfig) { setIfPositive(&c.Concurrency, limit) }
}

// WithRetryDelays sets the delay after a first failure, which then doubles up to maximum. The defaults are 1s and 5m.
func WithRetryDelays(minimum, maximum time.Duration) WorkerOption {
	return func(c *WorkerConfig) {
		setIfPositive(&c.MinRetryDelay, minimum)
		setIfPositive(&c.MaxRetryDelay, maximum)
		c.MaxRetryDelay = max(c.MaxRetryDelay, c.MinRetryDelay)
	}
}

// WithLeaseDuration sets how long after a worker's death another repeats its actions and tasks.
// A live worker renews its leases, so this does not limit a hook. The default is 10s.
func WithLeaseDuration(duration time.Duration) WorkerOption {
	return func(c *WorkerConfig) { setIfPositive(&c.LeaseDuration, duration) }
}

// WithPollInterval sets how often a worker on a SQL backend looks for work that other processes
// have committed. It learns of its own backend's at once. The default is 200ms.
func WithPollInterval(interval time.Duration) WorkerOption {
	return func(c *WorkerConfig) { setIfPositive(&c.PollInterval, interval) }
}
