package order

import "time"

// An Address is a stored Go type, with members that [reflect.DeepEqual] would find changed by JSON.
type Address struct {
	Name       string
	Lines      []string `json:",omitempty"`
	VerifiedAt time.Time
}
