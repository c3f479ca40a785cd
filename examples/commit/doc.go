// Package commit is a two-phase commit, run by the wiring that `ordain gen commit.yaml` writes.
package commit
