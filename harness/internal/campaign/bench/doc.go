// Package bench holds the benchmarks of whole runs on sim. Each measures its
// floor in the same turn, on a cluster of its own, and reports the ratio.
package bench
