package memo

import (
	"strings"
	"testing"
)

func TestACacheKeepsWhatIsUsedWithinItsBytes(t *testing.T) {
	c := New(4000, func(_ rune, weight int) int { return weight - entryBytes })
	for i, step := range []struct {
		key    rune
		weight int // 0 only looks it up
		want   string
	}{
		{'a', 1000, "a"}, {'b', 1000, "ab"}, {'c', 1000, "abc"}, {'d', 1000, "abcd"},
		{'a', 0, "abcd"}, {'e', 500, "acde"}, {'e', 1000, "acde"}, {'b', 1001, "acde"}, {'c', 1001, "ade"}, {'b', 1000, "abde"},
	} {
		if step.weight == 0 {
			c.Get(step.key)
		} else {
			c.Add(step.key, step.weight)
		}
		kept := strings.Map(func(key rune) rune {
			if !c.entries.Contains(key) {
				return -1
			}
			return key
		}, "abcde")
		if kept != step.want {
			t.Errorf("step %d: kept %s, want %s", i, kept, step.want)
		}
	}
}
