// Package growth times each feature on an input, and on ones ten and a hundred
// times as large. It is separate from the other benchmarks because Linux counts a
// parent's peak memory toward its child's.
package growth
