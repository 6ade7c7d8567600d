package kernel

// Moments describes some pairs of numbers by their distances from an origin, which starts as the first pair.
// The distances are small beside the numbers where the spread is, so their sums lose little to cancellation.
// The fields are in the order that vector instructions need.
type Moments struct {
	// X and Y are sums of the distances, and XY of their products.
	X, Y, XY, N      float64
	OriginX, OriginY float64
	_                [2]float64
}

// AddPairs adds each pair to the moments of its slot, which it trusts to be in range.
var AddPairs = addPairsPortably

func addPairsPortably(moments []Moments, slots []uint32, xs, ys *Numbers[float64]) {
	for i, slot := range slots {
		m, x, y := &moments[slot], xs[i], ys[i]
		if m.N == 0 {
			m.OriginX, m.OriginY = x, y
		}
		dx, dy := x-m.OriginX, y-m.OriginY
		m.X += dx
		m.Y += dy
		m.XY += float64(dx * dy) // rounded, as it is with vector instructions
		m.N++
	}
}

// Centred moves the origin to the means, so that XY is the sum of centred products.
func (m Moments) Centred() Moments {
	if m.N == 0 {
		return m
	}
	return m.about(m.OriginX+m.X/m.N, m.OriginY+m.Y/m.N)
}

func (m Moments) about(originX, originY float64) Moments {
	dx, dy := m.OriginX-originX, m.OriginY-originY
	x, y := m.X+m.N*dx, m.Y+m.N*dy
	return Moments{X: x, Y: y, XY: m.XY + dy*m.X + dx*y, N: m.N, OriginX: originX, OriginY: originY}
}

// Plus gives the moments of the pairs of both.
func (m Moments) Plus(other Moments) Moments {
	if m.N < other.N {
		m, other = other, m
	}
	if other.N == 0 {
		return m
	}
	m = m.Centred()
	other = other.Centred().about(m.OriginX, m.OriginY)
	m.X, m.Y, m.XY, m.N = m.X+other.X, m.Y+other.Y, m.XY+other.XY, m.N+other.N
	return m
}
