package chart

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// periods are the ways in which text names a period, in a form that tells which comes first.
var periods = []string{
	"2006-1-2", "2006-1", "2006/1/2", "2006/1", "2006-1-2 15:04", "2006-1-2 15", "2006-Q1", "2006 Q1", "2006Q1", "Q1 2006", "2006-W002",
	"Jan 2006", "January 2006", "Jan-2006", "2006-Jan", "2006 Jan", "2006 January", "1/2006", "Jan 2", "January 2", "2 Jan 2006", "Jan", "January",
}

var weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}

// inCalendarOrder gives each label its rank in time if they all name periods in one way, such
// as 2026-03, March or Tue. A NULL comes last. For any other labels it gives nil.
func inCalendarOrder(labels []string) (ranks []int) {
	readers := []func(string) (int64, bool){func(label string) (int64, bool) {
		label = strings.ToLower(label)
		day := slices.IndexFunc(weekdays, func(day string) bool { return label == day || label == day[:3] })
		return int64(day), day >= 0
	}}
	for _, layout := range periods {
		readers = append(readers, func(label string) (int64, bool) {
			// A quarter passes for a month, and a week for a day of the year.
			t, err := time.Parse(layout, strings.Replace(label, "-W", "-W0", 1))
			return t.Unix(), err == nil
		})
	}
	for _, read := range readers {
		if times := readAll(labels, read); len(times) > 1 {
			order := make([]int, len(labels))
			for i := range order {
				order[i] = i
			}
			slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
			ranks = make([]int, len(labels))
			for rank, i := range order {
				ranks[i] = rank
			}
			return ranks
		}
	}
	return nil
}

// readAll gives the time of each label, or nil if one has none.
func readAll(labels []string, read func(string) (int64, bool)) (times []int64) {
	const last = 1 << 62
	for _, label := range labels {
		t, valid := read(label)
		if label == "NULL" {
			t = last
		} else if !valid {
			return nil
		}
		times = append(times, t)
	}
	return times
}

// trendOrder warns of a trend that was settled for text in the order of its letters, where that is not the calendar's.
func (t *dataset) trendOrder(x *key) string {
	if labels, _ := x.slots(); !x.calendar || slices.IsSorted(labels) || !strings.Contains(t.answer.Promise, "each rise and fall") {
		return ""
	}
	return "PRESERVE TREND follows text in alphabetical order, so it does not vouch for these rises and falls; group by a date."
}
