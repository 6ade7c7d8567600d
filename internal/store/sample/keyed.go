package sample

import (
	"math"
	"math/rand/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// keyedPilotRows is about how many rows a keyed family's first sample holds. They come several to a key.
const keyedPilotRows = 1 << 15

// OwnSalt is the salt of keyed families where no other table has set one.
func (b *Builder) OwnSalt() uint64 { return rand.NewPCG(b.Seed, valueKeys).Uint64() }

// ShapeKeyed sets the steps of a keyed family, to hold the largest share of the
// values that should fit in so many bytes. The share is a power of two.
func (b *Builder) ShapeKeyed(f *catalog.Family, bytes int64) {
	levelsTo := func(rows float64) catalog.Step {
		return catalog.StepsPerLevel * catalog.Step(math.Ceil(math.Log2(float64(b.Files.Rows())/max(1, rows))))
	}
	f.Deepest = max(deepestStep, levelsTo(float64(bytes)/(Scattering*b.Samples.RowBytes)))
	f.Pilot = max(f.Deepest+2*catalog.StepsPerLevel, levelsTo(keyedPilotRows))
}
