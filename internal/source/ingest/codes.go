package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
)

// checkCodes refuses a column that was read as numbers, if one text file has 1.10 and another 1.1.
// They may be two codes, which one file would have kept as text.
func (s *survey) checkCodes(ctx context.Context, holders []holder) error {
	texts := slices.DeleteFunc(slices.Clone(holders), func(h holder) bool { return h.Type != duck.Double })
	padded := map[string]bool{}
	for i, h := range texts {
		texts[i].files = slices.DeleteFunc(slices.Clone(h.files), func(f catalog.File) bool { return f.Origin == "" })
		for _, file := range texts[i].files {
			for _, text := range file.PaddedIn(h.Name) {
				padded[text+"e0"] = true
			}
		}
	}
	if len(padded) == 0 {
		return nil
	}
	first := map[float64]example{}
	for _, h := range texts {
		if len(h.files) == 0 {
			continue
		}
		// A file with a negative value has numbers.
		rows, err := s.engine.Rows(ctx, fmt.Sprintf(
			"FROM (SELECT DISTINCT file, v FROM %s t(v, file) WHERE v < 0 OR v IN (%s)) QUALIFY min(v) OVER (PARTITION BY file) >= 0 ORDER BY ALL",
			h.files.Column(h.Name), strings.Join(slices.Sorted(maps.Keys(padded)), ", ")))
		if err != nil {
			return Unreadable(ctx, s.engine, h.files, err)
		}
		for _, row := range rows {
			index, _ := row[0].(int64)
			value, _ := row[1].(float64)
			file := h.files[index]
			text, known := spellingOf(value, file.PaddedIn(h.Name))
			other, seen := first[value]
			switch {
			case known && !seen:
				first[value] = example{h, file, text}
			case known && other.value != text:
				return fmt.Errorf("column %s has %s in %s and %s in %s, which may be one number or two codes; "+
					"add the text again with --type %[1]s=DOUBLE or --type %[1]s=VARCHAR", h.Name, other.value, other.file.Name(), text, file.Name())
			}
		}
	}
	return nil
}

// spellingOf gives the text of a value in a file with these padded values. It is not known past the end of a full list.
func spellingOf(value float64, padded []string) (text string, known bool) {
	for _, text := range padded {
		if listed, _ := strconv.ParseFloat(text, 64); listed == value {
			return text, true
		} else if listed > value {
			return strconv.FormatFloat(value, 'f', -1, 64), true
		}
	}
	return strconv.FormatFloat(value, 'f', -1, 64), len(padded) < convert.MostPadded
}
