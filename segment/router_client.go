//go:build unix

package segment

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"net"
	"time"
)

const (
	// replyTimeout is the longest that a router can delay a script.
	replyTimeout = 500 * time.Millisecond
	// flushTimeout is how long the helper waits, after the script has exited, for the router to read the queued messages.
	flushTimeout = 10 * time.Second
)

// A routerClient is the helper's connection to the router. Sending never blocks.
type routerClient struct {
	conn    net.Conn
	pending chan []Message
	flushed chan struct{}
}

// dialRouter fails unless the router accepts hello within replyTimeout.
func dialRouter(endpoint string, hello Message) (*routerClient, error) {
	deadline := time.Now().Add(replyTimeout)
	conn, err := (&net.Dialer{Deadline: deadline}).Dial("unix", endpoint)
	if err != nil {
		return nil, err
	}
	// Unlike a read deadline, this keeps both sides consistent: either the reply is read, or its write fails.
	defer time.AfterFunc(time.Until(deadline), func() { _ = conn.(*net.UnixConn).CloseRead() }).Stop()
	var reply Reply
	err = errors.Join(conn.SetWriteDeadline(deadline), writeJSONLine(conn, hello), json.UnmarshalDecode(jsontext.NewDecoder(conn), &reply), conn.SetWriteDeadline(time.Time{}))
	if !reply.OK {
		return nil, errors.Join(errors.New("the router did not accept the script"), err, conn.Close())
	}
	c := &routerClient{conn, make(chan []Message, 1), make(chan struct{})}
	go func() {
		defer close(c.flushed)
		for messages := range c.pending {
			for _, m := range messages {
				_ = writeJSONLine(conn, m) // the script continues without a router
			}
		}
	}()
	return c, nil
}

// queueMessage appends to the pending messages, whose size [MaxOutput] bounds.
func (c *routerClient) queueMessage(m Message) {
	var messages []Message
	select {
	case messages = <-c.pending:
	default:
	}
	c.pending <- append(messages, m)
}

func (c *routerClient) closeConnection() {
	close(c.pending)
	_ = c.conn.SetDeadline(time.Now().Add(flushTimeout))
	<-c.flushed
	_ = c.conn.Close()
}
