package temporal

import (
	"encoding/json/v2"
	"errors"
	"fmt"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
)

// ErrTooLarge reports an event or a step that exceeds a size limit of this backend. The instance is as it was.
var ErrTooLarge = errors.New("too large for Temporal")

// The server terminates a workflow that exceeds 2 MiB in a payload, or 4 MiB in the result of a workflow
// task. That result has the requests of up to 10 updates, maxWorkflowTaskSize, and one more step or the
// input of the next run. That input has the snapshot, the backlog and less than 512 KiB besides.
const (
	maxInputSize        = 128 << 10
	maxSnapshotSize     = 512 << 10
	maxBacklogSize      = 768 << 10
	maxStepSize         = 1 << 20
	maxWorkflowTaskSize = 256 << 10
)

func checkSize(subject string, size, limit int) error {
	if size <= limit {
		return nil
	}
	return fmt.Errorf("%w: %s: %d bytes, expected at most %d", ErrTooLarge, subject, size, limit)
}

// encodePayload returns value as JSON. A raw value passes through the client's codecs but not its
// payload converters, so the stored format and its size do not depend on those.
func encodePayload[T any](value T) converter.RawValue {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err) // every string in a stored type is valid UTF-8, and every jsontext.Value is valid JSON
	}
	return converter.NewRawValue(&common.Payload{
		Metadata: map[string][]byte{converter.MetadataEncoding: []byte(converter.MetadataEncodingJSON), ownerMetadataKey: []byte("1")}, Data: data,
	})
}

// ownerMetadataKey distinguishes the backend's payloads from an interceptor's, and from those that a codec has encoded.
const ownerMetadataKey = "ordain"

var errForeignPayload = errors.New("ordain did not write the payload, or a codec encoded it; pass the client's DataConverter to temporal.WithDataConverter")

func getPayloadSize(raw converter.RawValue) int { return len(raw.Payload().GetData()) }

func decodePayload[T any](raw converter.RawValue) (value T, err error) {
	if raw.Payload().GetMetadata()[ownerMetadataKey] == nil {
		return value, errForeignPayload
	}
	if err := json.Unmarshal(raw.Payload().GetData(), &value); err != nil {
		return value, fmt.Errorf("decoding a payload: %w", err)
	}
	return value, nil
}
