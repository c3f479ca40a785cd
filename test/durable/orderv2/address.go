package order

import previous "github.com/ordain-go/ordain/test/durable/order"

// Address is the first version's type, so that one set of hooks serves both.
type Address = previous.Address
