package commit

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2"
)

// Delta and Iceberg store a deletion vector alike. In a file it is framed: its length, itself, and its CRC-32.
// It is a magic number, a count of bitmaps, and each bitmap after the high half of its positions.
const (
	// FrameBytes is what the frame adds.
	FrameBytes  = 8
	vectorMagic = 1681511377
	// MostDeleted is the most rows that may be deleted from one file.
	MostDeleted = 1 << 28
)

var errMalformedVector = errors.New("a deletion vector is malformed")

// ErrTooManyDeleted is the error past MostDeleted, or for a position that does not fit in 32 bits.
const ErrTooManyDeleted = Unsupported("a file with more than 2^28 deleted rows, or with one past its first 2^32")

// ReadVector gives the positions of a framed deletion vector, of which there should be so many.
func (f *Folder) ReadVector(ctx context.Context, url string, offset, length, count int64) ([]uint32, error) {
	info, err := f.Stat(ctx, url)
	if err != nil {
		return nil, err
	}
	framed, err := f.Objects.Read(ctx, info, offset, offset+length)
	if err != nil {
		return nil, err
	}
	vector, err := unframe(framed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", url, err)
	}
	return DecodeVector(vector, count)
}

func unframe(framed []byte) ([]byte, error) {
	if len(framed) < FrameBytes || int64(binary.BigEndian.Uint32(framed)) != int64(len(framed)-FrameBytes) {
		return nil, errMalformedVector
	}
	vector, sum := framed[4:len(framed)-4], framed[len(framed)-4:]
	if crc32.ChecksumIEEE(vector) != binary.BigEndian.Uint32(sum) {
		return nil, errors.New("a deletion vector does not match its checksum")
	}
	return vector, nil
}

// DecodeVector is ReadVector for one with no frame.
func DecodeVector(vector []byte, count int64) ([]uint32, error) {
	var header struct {
		Magic   uint32
		Bitmaps uint64
	}
	in := bytes.NewReader(vector)
	if binary.Read(in, binary.LittleEndian, &header) != nil {
		return nil, errMalformedVector
	} else if header.Magic != vectorMagic {
		return nil, Unsupported("a deletion vector that is not in the portable format")
	}
	all := roaring.New()
	for range header.Bitmaps {
		var high uint32
		if binary.Read(in, binary.LittleEndian, &high) != nil {
			return nil, errMalformedVector
		}
		bitmap := roaring.New()
		if _, err := bitmap.ReadFrom(in); err != nil || !sound(bitmap) {
			return nil, errMalformedVector
		}
		if high > 0 && !bitmap.IsEmpty() {
			return nil, ErrTooManyDeleted
		}
		all.Or(bitmap)
	}
	if found := int64(all.GetCardinality()); found != count {
		return nil, fmt.Errorf("a deletion vector has %d rows, where the log says %d", found, count)
	} else if found > MostDeleted {
		return nil, ErrTooManyDeleted
	}
	return all.ToArray(), nil
}

// sound reports whether a bitmap's values are in order. One that could be packed better is sound too.
func sound(bitmap *roaring.Bitmap) bool {
	if bitmap.GetCardinality() > MostDeleted {
		return false
	}
	count, last := uint64(0), int64(-1)
	bitmap.Iterate(func(value uint32) bool {
		rises := int64(value) > last
		if rises {
			count, last = count+1, int64(value)
		}
		return rises
	})
	return count == bitmap.GetCardinality()
}
