package transport_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/ordain-go/ordain/transport"
)

func TestErrorsAreClassifiedByType(t *testing.T) {
	unclassified := errors.New("unclassified")
	startup := fmt.Errorf("%w: %w", transport.ErrAgentStartFailed, io.EOF)
	for class, errs := range map[string][]error{
		"retryable": {
			io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, os.ErrClosed, &os.PathError{Err: syscall.EPIPE},
			os.ErrDeadlineExceeded, context.DeadlineExceeded, &transport.ExitError{},
			errors.Join(&os.PathError{Err: unclassified}, &net.DNSError{IsTimeout: true}),
			transport.Retryable(unclassified), transport.Retryable(context.Canceled), transport.Retryable(transport.Permanent(unclassified)),
		},
		"permanent": {
			nil, unclassified, context.Canceled, errors.Join(io.EOF, context.Canceled), transport.ErrLineTooLong, &net.DNSError{},
			errors.New("EOF"), errors.New("broken pipe"), errors.New("i/o timeout"), errors.New(transport.ErrAgentStartFailed.Error()),
			transport.Permanent(io.EOF), transport.Permanent(transport.Retryable(unclassified)),
		},
		"startup": {transport.ErrAgentStartFailed, startup, transport.Retryable(startup)},
	} {
		for _, unwrapped := range errs {
			for _, err := range []error{unwrapped, fmt.Errorf("wrapped: %w", unwrapped)} {
				retryable, startup := transport.IsRetryableError(err), transport.IsStartupError(err)
				if retryable != (class == "retryable") || startup != (class == "startup") {
					t.Errorf("%v (%T): retryable %t, startup %t; expected %s", err, unwrapped, retryable, startup, class)
				}
			}
		}
	}
}

func TestRetryableAndPermanentWrapTheError(t *testing.T) {
	for _, mark := range []func(error) error{transport.Retryable, transport.Permanent} {
		if err := mark(io.EOF); !errors.Is(err, io.EOF) || err.Error() != "EOF" || mark(nil) != nil {
			t.Errorf("EOF became %v, and nil %v", err, mark(nil))
		}
	}
}
