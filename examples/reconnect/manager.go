// Package reconnect is a hand-written connection manager. It does not import
// ordain; its tests check it against reconnect.yaml.
package reconnect

import (
	"context"
	"io"
	"time"
)

// A Conn is a live connection.
type Conn interface {
	io.Closer
	// Lost is closed when the peer disconnects.
	Lost() <-chan struct{}
}

// A Manager maintains one connection.
type Manager struct {
	Dial func(context.Context) (Conn, error)
	// Use receives each new connection, and must not block.
	Use        func(Conn)
	MaxRetries int
	RetryDelay time.Duration
}

// Run dials, and dials again when the connection is lost. It returns nil once
// ctx is cancelled, or the last error if MaxRetries consecutive retries fail.
func (m Manager) Run(ctx context.Context) error {
	for retries := 0; ; {
		conn, err := m.Dial(ctx)
		switch {
		case err == nil:
			retries = 0
			m.serveConn(ctx, conn)
		case ctx.Err() != nil:
			return nil
		case retries == m.MaxRetries:
			return err
		default:
			retries++
		}
		select {
		case <-time.After(m.RetryDelay):
		case <-ctx.Done():
			return nil
		}
	}
}

func (m Manager) serveConn(ctx context.Context, conn Conn) {
	defer conn.Close()
	if ctx.Err() != nil {
		return // the dial succeeded just as it was cancelled
	}
	m.Use(conn)
	select {
	case <-conn.Lost():
	case <-ctx.Done():
	}
}
