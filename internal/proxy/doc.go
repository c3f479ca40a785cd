// Package proxy makes a Unix program a proxy for its child process: the child
// receives each of the program's signals once, and the program exits as the child did.
package proxy
