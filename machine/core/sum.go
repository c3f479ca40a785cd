package core

import (
	"math/bits"

	"github.com/ordain-go/ordain/machine"
)

// A Sum is a sum of ints in 128 bits, which no expression of a spec can overflow.
type Sum struct {
	high int64
	low  uint64
}

// Exact returns the Sum of n alone.
func Exact(n int) Sum { return Sum{int64(n) >> 63, uint64(n)} }

// Add returns s + n.
func (s Sum) Add(n int) Sum {
	low, carry := bits.Add64(s.low, uint64(n), 0)
	return Sum{s.high + int64(n)>>63 + int64(carry), low}
}

// Subtract returns s - n.
func (s Sum) Subtract(n int) Sum {
	low, borrow := bits.Sub64(s.low, uint64(n), 0)
	return Sum{s.high - int64(n)>>63 - int64(borrow), low}
}

// Sign returns -1, 0 or 1.
func (s Sum) Sign() int {
	switch {
	case s.high < 0:
		return -1
	case s == Sum{}:
		return 0
	}
	return 1
}

// Narrow returns s as an int, and false if it does not fit.
func (s Sum) Narrow() (n int, fits bool) { return int(s.low), Exact(int(s.low)) == s }

// RequireInt returns s as the value of the named declaration. It aborts the step if s does not fit.
func (s Sum) RequireInt(name string) int {
	n, fits := s.Narrow()
	if !fits {
		abortStep(&machine.OverflowError{Name: name})
	}
	return n
}

// RequireRange returns value. It aborts the step unless lo <= value <= hi.
func RequireRange(name string, value, lo, hi int) int {
	if value < lo || value > hi {
		abortStep(&machine.RangeError{Name: name, Value: value, Lo: lo, Hi: hi})
	}
	return value
}
