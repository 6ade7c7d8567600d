package upkeep

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A pin is a user's request for a sample. It lasts until DROP SAMPLE, even while the sample
// cannot be built, as when the table has shrunk or one of its columns has gone.

// familyOf is the family that a pin asks for, not yet built.
func familyOf(pin catalog.Pin) *catalog.Family {
	return &catalog.Family{Name: pin.Name, Columns: pin.Columns, Cap: pin.Cap, Key: pin.Key, Pinned: true}
}

// withPinsOf adds to some pins those of the families that are built, each in place of any of its name.
func withPinsOf(samples *catalog.Samples, pins []catalog.Pin) []catalog.Pin {
	return append(samples.Pins(), waiting(samples, pins)...)
}

// waiting picks the pins that have no family. samples may be nil.
func waiting(samples *catalog.Samples, pins []catalog.Pin) []catalog.Pin {
	for _, built := range samples.Pins() {
		pins = withoutPin(pins, built.Name)
	}
	return pins
}

func withoutPin(pins []catalog.Pin, name string) []catalog.Pin {
	return slices.DeleteFunc(slices.Clone(pins), func(pin catalog.Pin) bool { return catalog.SameName(pin.Name, name) })
}

// pinCanReturn reports whether the table has regained what a waiting pin lacked: its columns, or
// the room for it. before is the table's bytes until this edit.
func (e *edit) pinCanReturn(before int64) bool {
	grown := e.table.Files.Bytes() > before+before/4
	return slices.ContainsFunc(waiting(e.builder.Samples, e.table.Pins), func(pin catalog.Pin) bool {
		return suits(e.table.Columns, familyOf(pin)) && (grown || !suits(e.builder.Samples.Columns, familyOf(pin)))
	})
}

// suits reports whether some columns have those that a family needs.
func suits(columns []duck.Column, f *catalog.Family) bool {
	key, _ := catalog.FindColumn(columns, f.Key)
	return (!f.Keyed() || key.Type.Keyable()) && !slices.ContainsFunc(f.Columns, func(name string) bool {
		column, _ := catalog.FindColumn(columns, name)
		return !column.Type.Categorical()
	})
}
