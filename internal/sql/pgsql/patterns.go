package pgsql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var patternOperators = set("~~ ~~* ~ ~*")

// pattern translates LIKE, ILIKE or a match of a regular expression, by its operator.
func (t *translator) pattern(v value, op string, pattern, escape value) value {
	if v.is("bpchar") {
		v = t.shown(v)
	}
	v, pattern = t.settle(v, textType), t.settle(pattern, textType)
	kind, negated := strings.CutPrefix(op, "!")
	if !strings.HasPrefix(kind, "~~") {
		matches := t.matches(v, pattern, map[string]string{"~*": "i"}[kind])
		if negated {
			return t.not(matches)
		}
		return matches
	}
	words := map[string]string{"~~": " LIKE ", "~~*": " ILIKE ", "!~~": " NOT LIKE ", "!~~*": " NOT ILIKE "}[op]
	if pattern.constant && escape.constant && (escape.text == "" || !strings.Contains(pattern.text, escape.text)) {
		return t.fill(boolean, "($1"+words+"$2)", v, pattern)
	}
	return t.fill(boolean, "($1"+words+"$2 ESCAPE $3)", v, pattern, t.settle(escape, textType))
}

func (t *translator) matches(v, pattern value, flags string) value {
	if pattern.constant {
		pattern = literal(t.regularExpression(pattern.text, flags))
	} else { // DuckDB fails on \y, and so on the escape that it would misread
		pattern = t.fill(textType, `($2 || regexp_replace($1, '\\[bB]', '\\y', 'g'))`, pattern, literal(t.regularExpression("", flags)))
	}
	return t.fill(boolean, "regexp_matches($1, $2)", v, pattern)
}

// similar translates SIMILAR TO, whose pattern is LIKE's with some operators of a regular expression.
func (t *translator) similar(v, pattern, escape value) value {
	if pattern.null || escape.null {
		return nullOf(boolean)
	}
	mark := t.constantText(escape, "an escape", `\`)
	var out strings.Builder
	escaped, inClass := false, false
	for _, r := range t.constantText(pattern, "a pattern for SIMILAR TO", "") {
		switch next := string(r); {
		case escaped:
			out.WriteString(`\` + next)
			escaped = false
		case next == mark:
			escaped = true
		case inClass && r != '\\':
			out.WriteString(next)
			inClass = r != ']'
		case r == '%':
			out.WriteString(".*")
		case r == '_':
			out.WriteString(".")
		case strings.ContainsRune(`\.^$`, r):
			out.WriteString(`\` + next)
		default:
			out.WriteString(next)
			inClass = r == '['
		}
	}
	return t.fill(boolean, "regexp_full_match($1, $2)", t.settle(v, textType), literal(t.regularExpression(out.String(), "")))
}

var (
	// patternPart finds what Postgres and RE2 may read differently: a class in brackets, an escape, or a group with options.
	patternPart = regexp.MustCompile(`(?s)\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\.|\(\?[^:]|^\*\*\*`)
	classPart   = regexp.MustCompile(`(?s)\[:\w+:\]|\\.`)
	// classes has those that Postgres extends beyond ASCII, as the inside of brackets.
	classes = map[string]string{
		`\w`: `\pL\pN_`, `\s`: `\s\v`, "[:alpha:]": `\pL`, "[:alnum:]": `\pL\pN`, "[:upper:]": `\p{Lu}`, "[:lower:]": `\p{Ll}`,
	}
	respellings = map[string]string{`\y`: `\b`, `\Y`: `\B`, `\Z`: `\z`, `\w`: `[\pL\pN_]`, `\W`: `[^\pL\pN_]`, `(?i`: `(?i`}
)

// regularExpression respells one of Postgres's for RE2, which fails on what it lacks, such as a back reference.
func (t *translator) regularExpression(pattern, flags string) string {
	if rest := strings.Trim(flags, "gic"); rest != "" {
		t.refuse("the flags %q of a regular expression", rest)
	}
	options := "(?s)"
	if strings.LastIndex(flags, "i") > strings.LastIndex(flags, "c") {
		options = "(?is)"
	}
	return options + patternPart.ReplaceAllStringFunc(pattern, func(part string) string {
		switch {
		case respellings[part] != "":
			return respellings[part]
		case part[0] == '[':
			return classPart.ReplaceAllStringFunc(part, func(class string) string {
				if wider := classes[class]; wider != "" {
					return wider
				}
				return class
			})
		case part[0] != '\\' || strings.ContainsAny(part, "bBmMcCeQpPuUxz123456789"):
			t.refuse("%s in a regular expression", part)
		}
		return part
	})
}

var (
	alternatives = regexp.MustCompile(`[^()]*\|[^()]*`)
	lazy         = regexp.MustCompile(`[*+?}]\?`)
	greedy       = regexp.MustCompile(`[*+}]([^?]|$)|[^*+?}(]\?`)
	opaquePart   = regexp.MustCompile(`\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\[a-zA-Z]`)
)

// extraction is regularExpression for a function that uses the text of a match, and it counts the groups.
// Postgres takes the longest match and RE2 the first, so it refuses a pattern for which these may differ.
func (t *translator) extraction(pattern value, flags string) (_ value, groups int) {
	text := t.regularExpression(t.constantText(pattern, "a regular expression", "a"), flags)
	compiled, err := regexp.Compile(text)
	if err != nil {
		t.fail("2201B", "invalid regular expression: %v", err)
	}
	_, outline, _ := strings.Cut(text, ")")
	outline = backslashed.ReplaceAllString(opaquePart.ReplaceAllString(outline, "."), "_")
	outline = strings.ReplaceAll(outline, "(?:", "(")
	if lazy.MatchString(outline) && greedy.MatchString(outline) {
		t.refuse("taking a match from a pattern with both greedy and lazy repeats")
	}
	for _, choice := range alternatives.FindAllString(outline, -1) {
		words := strings.Split(choice, "|")
		t.spend(len(words) * len(words))
		for i, word := range words[:len(words)-1] {
			if slices.ContainsFunc(words[i+1:], func(later string) bool { return mayStart(word, later) }) {
				t.refuse("taking a match from alternatives of which one may start a later one; put the longer first")
			}
		}
	}
	return literal(text), compiled.NumSubexp()
}

// mayStart reports whether a match of one alternative may be the start of a longer match of another.
func mayStart(word, later string) bool {
	if strings.HasSuffix(word, "$") || strings.HasPrefix(word, "^") && strings.HasSuffix(later, "$") && word[1:] == later[:len(later)-1] {
		return false
	}
	word, later = strings.ToLower(strings.TrimPrefix(word, "^")), strings.ToLower(strings.TrimPrefix(later, "^"))
	const special = ".*+?{"
	plain := func(s string) string {
		if at := strings.IndexAny(s, special); at >= 0 {
			return s[:max(0, at-strings.Count(strings.Trim(s[at:at+1], ".+"), s[at:at+1]))]
		}
		return s
	}
	a, b := plain(word), plain(later)
	return strings.HasPrefix(b, a) || strings.HasPrefix(a, b) && b != later
}

// firstMatch is substring(v FROM pattern): the first group of the first match, or all of it.
func (t *translator) firstMatch(v, pattern value) value {
	pattern, groups := t.extraction(pattern, "")
	return t.fill(textType, fmt.Sprintf("regexp_extract_all($1, $2, %d)[1]", min(groups, 1)), t.settle(v, textType), pattern)
}

// textArguments reports whether a call has from least to most arguments, all text.
func (c *call) textArguments(least, most int) bool {
	return len(c.args) >= least && len(c.args) <= most &&
		!slices.ContainsFunc(c.args, func(arg value) bool { return !arg.isText() && !arg.open() })
}

// flags gives those of a regular expression, which are the i-th argument if there is one.
func (t *translator) flags(c *call, i int) string {
	if i >= len(c.args) {
		return ""
	}
	return t.constantText(c.args[i], "a regular expression's flags", "")
}

func regexpLike(t *translator, c *call) (_ value, applies bool) {
	if !c.textArguments(2, 3) {
		return null, false
	}
	return t.matches(t.settle(c.args[0], textType), t.settle(c.args[1], textType), t.flags(c, 2)), true
}

// regexpMatch is the rule for that and regexp_matches, which give arrays of groups.
func regexpMatch(t *translator, c *call) (_ value, applies bool) {
	if !c.textArguments(2, 3) {
		return null, false
	}
	flags := t.flags(c, 2)
	pattern, groups := t.extraction(c.args[1], flags)
	subject := t.settle(c.args[0], textType)
	var parts []value
	for group := min(groups, 1); group <= groups; group++ {
		parts = append(parts, t.fill(textType, fmt.Sprintf("regexp_extract_all($1, $2, %d)[pg$e]", group), subject, pattern))
	}
	all := t.fill(Type{}, "list_transform(generate_series(1, len(regexp_extract_all($1, $2))), lambda pg$e: [$3])",
		subject, pattern, raw(join(parts, ", ")))
	template := "$1[1]"
	if c.name == "regexp_matches" {
		template, c.gaveRows = "unnest($1[1:1])", true
		if strings.Contains(flags, "g") {
			template = "unnest($1)"
		}
	}
	return t.fill(textType.array(), template, all), true
}

func regexpReplace(t *translator, c *call) (_ value, applies bool) {
	if !c.textArguments(3, 4) {
		return null, false
	}
	flags := t.flags(c, 3)
	pattern, _ := t.extraction(c.args[1], flags)
	replacement := t.settle(c.args[2], textType)
	if replacement.constant {
		replacement = literal(backslashed.ReplaceAllStringFunc(replacement.text, func(escape string) string {
			if escape == `\&` {
				return `\0`
			} else if !strings.ContainsAny(escape[1:], `\123456789`) {
				return `\` + escape
			}
			return escape
		}))
	}
	if !strings.Contains(flags, "g") {
		return t.fill(textType, "regexp_replace($*)", t.settle(c.args[0], textType), pattern, replacement), true
	}
	if regexp.MustCompile(pattern.text).MatchString("") && replacement.text != "" {
		t.refuse("replacing every match of a pattern that matches empty text")
	}
	return t.fill(textType, "regexp_replace($*, 'g')", t.settle(c.args[0], textType), pattern, replacement), true
}

// regexpSplit is the rule for regexp_split_to_array and regexp_split_to_table.
func regexpSplit(t *translator, c *call) (_ value, applies bool) {
	if !c.textArguments(2, 3) {
		return null, false
	}
	pattern, _ := t.extraction(c.args[1], t.flags(c, 2))
	if regexp.MustCompile(pattern.text).MatchString("") && c.args[1].text != "" {
		t.refuse("splitting at a pattern that matches empty text")
	}
	parts := t.fill(textType.array(), "regexp_split_to_array($1, $2)", t.settle(c.args[0], textType), pattern)
	if c.name == "regexp_split_to_array" {
		return parts, true
	}
	c.gaveRows = true
	return t.fill(textType, "unnest($1)", parts), true
}
