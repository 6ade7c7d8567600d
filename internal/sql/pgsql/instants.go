package pgsql

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	instantPattern = regexp.MustCompile(`(?i)^(\d{4,7}[-/]\d\d?[-/]\d\d?|\d{8}|\d\d?[-/]\d\d?[-/]\d{4}|` +
		`[a-z]{3,9} \d\d?,? \d{4}|\d\d?[- ][a-z]{3,9}[- ]\d{4})` +
		`(?:(?:T|\s+)(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?)?(?:\s*(\S+?))??(\s+BC)?$`)
	dateLayouts = []string{"20060102", "1-2-2006", "Jan-2-2006", "January-2-2006", "2-Jan-2006", "2-January-2006"}
	dateParts   = strings.NewReplacer(", ", "-", " ", "-", "/", "-")
	nearDays    = map[string]string{"today": "0", "tomorrow": "1", "yesterday": "-1"}
)

// instant reads a constant date or timestamp. Numbers that do not start with the year start with the month.
func (t *translator) instant(text string, to Type) value {
	to.Size = 0
	switch word := strings.ToLower(text); {
	case word == "infinity" || word == "-infinity" || word == "epoch":
		return t.plainCast(literal(word), to)
	case word == "now":
		return t.plainCast(raw("now()"), to)
	case nearDays[word] != "":
		return t.plainCast(raw("(current_date + "+nearDays[word]+")"), to)
	}
	parts := instantPattern.FindStringSubmatch(text)
	if parts == nil {
		t.fail("22007", "cannot read %q as a %s; write it like 2026-03-01 or 2026-03-01 14:30:00", text, to.Name)
	}
	day, valid := calendarDay(dateParts.Replace(parts[1]), parts[7] != "")
	hours, _ := strconv.Atoi(parts[2])
	minutes, _ := strconv.Atoi(parts[3])
	seconds, _ := strconv.ParseFloat(parts[4], 64)
	if half := strings.ToLower(parts[5]); half != "" {
		valid = valid && hours <= 12
		hours = hours%12 + map[string]int{"pm": 12}[half]
	}
	clock := time.Duration(60*hours+minutes)*time.Minute + time.Duration(math.RoundToEven(seconds*1e6))*time.Microsecond
	if !valid || minutes > 59 || seconds >= 61 || clock > 24*time.Hour {
		t.fail("22008", "date/time field value out of range: %q", text)
	}

	var zone string
	var offset time.Duration
	if parts[6] != "" {
		zone, offset = t.zoneIn(parts[6])
	}
	switch {
	case to.is("date"):
		return t.plainCast(literal(instantText(day)), to)
	case to.is("timestamp") || parts[6] == "":
		return t.plainCast(literal(instantText(day.Add(clock))), to)
	case zone != "":
		return t.fill(to, "timezone($1, $2)", literal(zone), t.plainCast(literal(instantText(day.Add(clock))), timestamp))
	default:
		moment := day.Add(clock - offset)
		return t.plainCast(literal(instantText(moment.Truncate(24*time.Hour))+moment.Format(" 15:04:05.999999+00")), to)
	}
}

func calendarDay(text string, beforeChrist bool) (_ time.Time, valid bool) {
	var year, month, day int
	if n, _ := fmt.Sscanf(text, "%d-%d-%d", &year, &month, &day); n < 3 || strings.IndexByte(text, '-') < 4 {
		for _, layout := range dateLayouts {
			if found, err := time.Parse(layout, text); err == nil {
				year, month, day = found.Year(), int(found.Month()), found.Day()
			}
		}
	}
	valid = year > 0
	if beforeChrist {
		year = 1 - year
	}
	found := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return found, valid && found.Day() == day && int(found.Month()) == month
}

// instantText writes a time for DuckDB, without a clock at midnight.
func instantText(moment time.Time) string {
	text := fmt.Sprintf("%04d", moment.Year()) + moment.Format("-01-02")
	if moment.Year() < 1 {
		text = fmt.Sprintf("%04d", 1-moment.Year()) + moment.Format("-01-02") + " (BC)"
	}
	return text + strings.TrimSuffix(moment.Format(" 15:04:05.999999"), " 00:00:00")
}

// abbreviations has the offsets, in minutes, of the commonest. To Postgres each is fixed, whatever the season.
var abbreviations = map[string]int{
	"z": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 60, "cet": 60, "met": 60, "cest": 120, "eet": 120, "eest": 180, "jst": 540, "kst": 540,
	"aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780, "hst": -600, "pst": -480, "pdt": -420, "mst": -420, "mdt": -360,
	"cst": -360, "cdt": -300, "est": -300, "edt": -240,
}

var offsetPattern = regexp.MustCompile(`^(?i:utc|gmt)?([-+]?)(\d\d?)(?::?(\d\d))?(?::(\d\d))?$`)

// Offset reads how far east of Greenwich a zone such as UTC+3 or -05:30 is. As in POSIX, a plus sign is west.
func Offset(zone string) (east time.Duration, isOffset bool) {
	parts := offsetPattern.FindStringSubmatch(zone)
	if parts == nil {
		return 0, false
	}
	west, _ := time.ParseDuration(parts[1] + parts[2] + "h" + cmp.Or(parts[3], "0") + "m" + cmp.Or(parts[4], "0") + "s")
	return -west, true
}

// zone reads one: it gives its name if it is a region's, and otherwise its offset.
func (t *translator) zone(text string) (name string, east time.Duration) {
	if minutes, found := abbreviations[strings.ToLower(text)]; found {
		return "", time.Duration(minutes) * time.Minute
	} else if east, isOffset := Offset(text); isOffset {
		return "", east
	} else if !strings.Contains(text, "/") {
		t.refuse("the time zone %q; name it like Asia/Tokyo", text)
	}
	return text, 0
}

// zoneIn is zone for one that ends a timestamp, where a bare plus sign is east.
func (t *translator) zoneIn(text string) (name string, east time.Duration) {
	name, east = t.zone(text)
	if text[0] == '+' || text[0] == '-' {
		return name, -east
	}
	return name, east
}

// A span is an interval's three counts. Postgres carries a fraction of one down to the next.
type span struct{ months, days, micros float64 }

const microsInDay = 86400e6

// intervalUnits has one of each, by all of its names.
var intervalUnits = func() map[string]span {
	units := map[string]span{}
	for names, one := range map[string]span{
		"microsecond microseconds us usec usecs": {micros: 1}, "millisecond milliseconds ms msec msecs": {micros: 1e3},
		"second seconds s sec secs": {micros: 1e6}, "minute minutes m min mins": {micros: 60e6}, "hour hours h hr hrs": {micros: 3600e6},
		"day days d": {days: 1}, "week weeks w": {days: 7}, "month months mon mons": {months: 1}, "quarter quarters": {months: 3},
		"year years y yr yrs": {months: 12}, "decade decades": {months: 120}, "century centuries": {months: 1200},
		"millennium millennia": {months: 12000},
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = one
		}
	}
	return units
}()

func (s *span) add(amount float64, unit span) {
	months, fraction := math.Modf(amount * unit.months)
	if unit.months > 1 {
		months, fraction = math.RoundToEven(amount*unit.months), 0
	}
	days, fraction := math.Modf(amount*unit.days + fraction*30)
	s.months += months
	s.days += days
	s.micros += math.RoundToEven(amount*unit.micros + fraction*microsInDay)
}

var (
	intervalPart = regexp.MustCompile(`^\s*([-+]?)\s*(?:(\d+):(\d+)(?::(\d+\.?\d*))?|(\d+\.?\d*|\.\d+)\s*([a-z]*)),?`)
	isoInterval  = regexp.MustCompile(`^p([-\d.ymwd]*)(?:t([-\d.hms]+))?$`)
)

func (t *translator) span(text string) (s span) {
	rest := strings.TrimPrefix(strings.ToLower(text), "@")
	if iso := isoInterval.FindStringSubmatch(rest); iso != nil {
		rest = strings.ReplaceAll(iso[1], "m", "mon") + iso[2]
	}
	rest, ago := strings.CutSuffix(rest, " ago")
	for more := true; more; more = rest != "" {
		parts := intervalPart.FindStringSubmatch(rest)
		if parts == nil {
			t.invalid(text, interval)
		}
		rest = rest[len(parts[0]):]
		number := func(i int) float64 {
			x, _ := strconv.ParseFloat(parts[1]+parts[i], 64)
			return x
		}
		unit, known := intervalUnits[parts[6]]
		switch {
		case parts[2] != "":
			s.add(3600*number(2)+60*number(3)+number(4), intervalUnits["second"])
		case parts[6] == "" && strings.Contains(rest, ":"):
			s.add(number(5), intervalUnits["day"])
		case parts[6] == "" && rest == "":
			s.add(number(5), intervalUnits["second"])
		case known:
			s.add(number(5), unit)
		default:
			t.invalid(text, interval)
		}
	}
	if ago {
		return span{-s.months, -s.days, -s.micros}
	}
	return s
}

// interval reads a constant one.
func (t *translator) interval(text string) value {
	s := t.span(text)
	var parts []string
	for i, count := range []float64{s.months, s.days, s.micros} {
		if count != 0 || i == 2 && parts == nil {
			parts = append(parts, fmt.Sprintf("%.0f %s", count, []string{"months", "days", "microseconds"}[i]))
		}
	}
	v := t.plainCast(literal(strings.Join(parts, " ")), interval)
	v.constant, v.text = true, strings.Join(parts, " ")
	return v
}

// startsInterval reports whether the word INTERVAL that is next starts a value, and is no column.
func (t *translator) startsInterval() bool {
	amount := t.peek(1)
	_, hasUnit := intervalUnits[t.token(max(t.at+1, amount.closer)+1).word]
	return amount.kind == stringToken || hasUnit && (amount.kind == numberToken || amount.kind == parameterToken || amount.word == "(")
}

// intervalFields are the units that may follow an interval's string in Postgres. DuckDB has more.
var intervalFields = set("year month day hour minute second")

func (t *translator) intervalLiteral() value {
	t.expect("interval")
	amount := t.primary()
	unit := t.peek(0).word
	_, isUnit := intervalUnits[unit]
	switch {
	case !isUnit || amount.constant && amount.open() && !intervalFields[unit] && !numberPattern.MatchString(amount.text):
		return t.cast(amount, interval) // any word after it is an alias
	case amount.constant && amount.open() && !intervalFields[unit] && t.scope.naming == inOutputs &&
		(t.peek(1).kind == endToken || t.peek(1).word == "," || clauseWords[t.peek(1).word]):
		t.refuse("INTERVAL %s %s, where Postgres takes the unit for an alias; put it within the quotes", amount.sql, unit)
	case t.peek(1).word == "to":
		t.refuse("an interval from one field to another")
	}
	t.at++
	if amount.constant && amount.open() && (unit == "second" || !strings.Contains(amount.text, ".")) && numberPattern.MatchString(amount.text) {
		return t.interval(amount.text + " " + unit)
	} else if amount.constant && amount.open() {
		t.refuse("INTERVAL %s %s", amount.sql, unit)
	}
	return t.fill(interval, "(INTERVAL ($1) "+unit+")", t.settle(amount, int4))
}
