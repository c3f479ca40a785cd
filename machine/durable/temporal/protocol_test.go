package temporal

import (
	"errors"
	"fmt"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

func TestErrorsKeepTheirTypeInTheClient(t *testing.T) {
	transmit := func(sent error) error {
		response, err := decodePayload[stepResponse](encodePayload(newErrorResponse(sent)))
		requireNoError(t, err)
		if received := response.getError(); received.Error() != sent.Error() {
			t.Errorf("the message is %q, expected %q", received, sent)
		}
		return response.getError()
	}
	sentRange := &machine.RangeError{Name: "count", Value: 2, Hi: 1}
	err := transmit(fmt.Errorf("%w: %w", machine.ErrSnapshot, sentRange))
	if received, _ := errors.AsType[*machine.RangeError](err); received == nil || *received != *sentRange || !errors.Is(err, machine.ErrSnapshot) || errors.Is(err, durable.ErrVersion) {
		t.Errorf("the error is %#v, expected ErrSnapshot and %#v", err, sentRange)
	}
	err = transmit(&machine.PanicError{Machine: "counter", Value: 7, Stack: []byte("stack")})
	if received, _ := errors.AsType[*machine.PanicError](err); received == nil || received.Value != "7" || string(received.Stack) != "stack" {
		t.Errorf("the error is %#v, expected a PanicError", err)
	}
}
