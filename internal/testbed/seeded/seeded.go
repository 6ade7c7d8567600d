// Package seeded fixes the seed of property-based tests, so that a run of the
// tests repeats. Import it for that effect; -rapid.seed tries another seed.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flags
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}
