package jsonrpc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/transport/internal/jsonrpc"
)

// A recordingSink logs each effect in the notation of the transcripts.
type recordingSink struct{ effects []string }

func (s *recordingSink) record(prefix string, line []byte) {
	s.effects = append(s.effects, prefix+strings.TrimSuffix(strings.ReplaceAll(string(line), `"jsonrpc":"2.0",`, ""), "\n"))
}

func (s *recordingSink) SendToServer(line []byte) { s.record("to-server ", line) }
func (s *recordingSink) SendToClient(line []byte) { s.record("to-client ", line) }

func (s *recordingSink) Notify(event jsonrpc.Event) {
	s.effects = append(s.effects, "event "+[]string{"replayed", "replay-rejected", "roots-requested", "roots-answered", "ping-answered"}[event])
}

const handshake = `
	client-forwarded {"id":0,"method":"initialize"}
	server-forwarded {"id":0,"result":{}}
	client-forwarded {"method":"notifications/initialized"}`

// Each line of a transcript is a call of the session or an expected effect. A
// forwarded line is both. The argument of crash is a line that the server did not read.
var transcripts = map[string]string{
	"lines are unchanged before a crash": `
		client-forwarded { "id" : 1.0, "method":"a", "params":"\ud800" }
		client-forwarded not JSON
		client-forwarded []
		client-forwarded {"id":7,"result":null}
		server-forwarded banner
		server-forwarded {"id":1,"result":null}
		crash`,
	"requests in flight fail in order, and a batch as a batch": `
		client-forwarded {"id":"b","method":"a"}
		client-forwarded [{"id":9007199254740993,"method":"a"},{"method":"n"},{"id":9007199254740992,"method":"a"}]
		client-forwarded {"id":4,"method":"a"}
		client-forwarded {"method":"notifications/cancelled","params":{"requestId":4}}
		crash
		to-client {"id":"b","error":{"code":-32603,"message":"crash"}}
		to-client [{"id":9007199254740993,"error":{"code":-32603,"message":"crash"}},{"id":9007199254740992,"error":{"code":-32603,"message":"crash"}}]`,
	"an unread request is sent again": `
		client-forwarded {"id":1,"method":"a"}
		crash {"id":1,"method":"a"}
		client {"id":2,"method":"a"}
		release
		to-server {"id":1,"method":"a"}
		to-server {"id":2,"method":"a"}`,
	"an initialize in flight is sent again": `
		client-forwarded {"id":0,"method":"initialize"}
		client-forwarded {"method":"notifications/initialized"}
		crash
		release
		to-server {"id":0,"method":"initialize"}
		to-server {"method":"notifications/initialized"}
		server-forwarded {"id":0,"result":{}}`,
	"the log level and subscriptions are replayed": handshake + `
		client-forwarded {"id":1,"method":"resources/subscribe","params":{"uri":"a"}}
		server-forwarded {"id":1,"result":{}}
		client-forwarded {"id":2,"method":"resources/subscribe","params":{"uri":"b"}}
		server-forwarded {"id":2,"result":{}}
		client-forwarded {"id":3,"method":"resources/unsubscribe","params":{"uri":"a"}}
		server-forwarded {"id":3,"result":{}}
		client-forwarded {"id":4,"method":"logging/setLevel"}
		server-forwarded {"id":4,"result":{}}
		crash
		replay
		to-server {"id":0,"method":"initialize"}
		server {"id":0,"result":{}}
		to-server {"method":"notifications/initialized"}
		to-server {"id":2,"method":"resources/subscribe","params":{"uri":"b"}}
		server {"id":2,"result":{}}
		to-server {"id":4,"method":"logging/setLevel"}
		server {"id":4,"result":{}}
		event replayed`,
	"a late response does not answer the new server's request": handshake + `
		server-forwarded {"id":0,"method":"elicitation/create"}
		crash
		to-client {"method":"notifications/cancelled","params":{"requestId":0,"reason":"crash"}}
		release
		server {"id":0,"method":"elicitation/create"}
		to-client {"id":"ordain-3","method":"elicitation/create"}
		client {"id":0,"result":"stale"}
		client {"id":"ordain-3","result":"current"}
		to-server {"id":0,"result":"current"}`,
	"a held request is canceled or rejected": `
		crash
		client {"id":1,"method":"a"}
		client {"id":2,"method":"a"}
		client {"method":"notifications/cancelled","params":{"requestId":1}}
		reject
		to-client {"id":2,"error":{"code":-32603,"message":"rejected"}}`,
}

func TestSessionTranscripts(t *testing.T) {
	for name, transcript := range transcripts {
		t.Run(name, func(t *testing.T) {
			sink := new(recordingSink)
			session := jsonrpc.NewSession(sink)
			var expected []string
			for line := range strings.Lines(strings.TrimSpace(transcript)) {
				line = strings.TrimSpace(line)
				verb, argument, _ := strings.Cut(line, " ")
				if strings.HasPrefix(verb, "to-") || verb == "event" {
					expected = append(expected, line)
					continue
				}
				if sender, forwarded := strings.CutSuffix(verb, "-forwarded"); forwarded {
					receiver := map[string]string{"client": "server", "server": "client"}[sender]
					verb, expected = sender, append(expected, fmt.Sprintf("to-%s %s", receiver, argument))
				}
				callSession(session, verb, argument)
			}
			if diff := cmp.Diff(expected, sink.effects); diff != "" {
				t.Errorf("effects (-expected +actual):\n%s", diff)
			}
		})
	}
}

func callSession(session *jsonrpc.Session, verb, argument string) {
	var line []byte
	if argument != "" {
		line = []byte(argument + "\n")
	}
	map[string]func(){
		"client":  func() { session.HandleClientLine(line) },
		"server":  func() { session.HandleServerLine(line) },
		"crash":   func() { session.Suspend(line, "crash") },
		"reject":  func() { session.RejectHeld("rejected") },
		"replay":  session.Replay,
		"release": session.Release,
	}[verb]()
}
