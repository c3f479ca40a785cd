package scxml

import (
	"regexp"
	"sync"
)

// compileLazily keeps the compilation out of the start-up time of commands that import nothing.
func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
