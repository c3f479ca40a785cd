package transport

import "os"

func newPipe(isChildInput bool) (parent, child *os.File, err error) {
	if parent, child, err = os.Pipe(); isChildInput {
		return child, parent, err
	}
	return parent, child, err
}
