// Package bench measures ordain beside its peers. Run it with `make bench`.
package bench
