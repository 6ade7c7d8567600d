package syntax

import (
	"regexp"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// Join lists expressions with a separator between them.
func Join(exprs []*Expr, separator string) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = e.sql
	}
	return strings.Join(texts, separator)
}

func (e *Expr) print() string {
	switch e.Op {
	case Column, Variable:
		return strings.TrimSuffix(duck.Name(e.Name)+"."+Join(e.Args, "."), ".")
	case Number:
		if strings.HasPrefix(e.Name, "-") {
			return "(" + e.Name + ")"
		}
		return e.Name
	case String:
		return duck.Text(e.Name)
	case Call:
		return e.printCall()
	case Compare:
		return "(" + Join(e.Args, " "+e.Name+" ") + ")"
	case And:
		return "(" + Join(e.Args, " AND ") + ")"
	case Or:
		return "(" + Join(e.Args, " OR ") + ")"
	case Not:
		return "(NOT " + e.Args[0].sql + ")"
	case IsNull:
		return "(" + e.Args[0].sql + " IS NULL)"
	case In:
		return "(" + e.Args[0].sql + " IN (" + Join(e.Args[1:], ", ") + "))"
	case Between:
		return "(" + e.Args[0].sql + " BETWEEN " + Join(e.Args[1:], " AND ") + ")"
	case Case:
		text, last := "CASE", len(e.Args)-1
		for i := 0; i < last; i += 2 {
			text += " WHEN " + e.Args[i].sql + " THEN " + e.Args[i+1].sql
		}
		return text + " ELSE " + e.Args[last].sql + " END"
	case Cast:
		return "CAST(" + e.Args[0].sql + " AS " + e.Name + ")"
	case TryCast:
		return "TRY_CAST(" + e.Args[0].sql + " AS " + e.Name + ")"
	case Filtered:
		return e.Args[0].sql + " FILTER (WHERE " + e.Args[1].sql + ")"
	case NamedArg:
		return duck.Name(e.Name) + " := " + e.Args[0].sql
	case Index:
		return "(" + e.Args[0].sql + ")[" + Join(e.Args[1:], " : ") + "]"
	case Lambda:
		last := len(e.Args) - 1
		return "lambda " + Join(e.Args[:last], ", ") + ": " + e.Args[last].sql
	case Distinct:
		return "DISTINCT " + e.Args[0].sql
	case Window:
		return e.printWindow()
	case List:
		if len(e.Args) == 0 {
			return ""
		}
		return e.Name + Join(e.Args, ", ")
	case Sorted:
		return e.Args[0].sql + " " + e.Name
	case Scalar:
		return "(" + e.Name + ")"
	case Exists:
		return "EXISTS (" + e.Name + ")"
	case InQuery:
		return "(" + e.Args[0].sql + " IN (" + e.Name + "))"
	default:
		return e.Name
	}
}

func (e *Expr) printCall() string {
	switch e.Name {
	case "+", "-", "*", "/", "//", "%", "||":
		if len(e.Args) == 2 {
			return "(" + Join(e.Args, " "+e.Name+" ") + ")"
		}
	case "coalesce", "try", Grouping: // syntax rather than functions, so they cannot be quoted
		return e.Name + "(" + Join(e.Args, ", ") + ")"
	}
	return duck.Name(e.Name) + "(" + Join(e.Args, ", ") + ")"
}

func (e *Expr) printWindow() string {
	closing := ")"
	if len(e.Args) > 4 && e.Args[4].Op == Keyword && e.Args[4].Name == ignoreNulls {
		closing = " IGNORE NULLS)"
	} else if len(e.Args) > 4 {
		closing = ") FILTER (WHERE " + e.Args[4].sql + ")"
	}
	return duck.Name(e.Name) + "(" + e.Args[0].sql + closing + " OVER (" + strings.TrimSpace(Join(e.Args[1:4], " ")) + ")"
}

// tagMark parts a column's name from its tag.
const tagMark = " ballpark:"

// Tagged is a name for a column that no other relation's column has. A tag is letters and digits.
func Tagged(name, tag string) string { return name + tagMark + tag }

var tags = regexp.MustCompile(tagMark + `\w+`)

// Untagged is text with the tags taken off the names in it.
func Untagged(text string) string { return tags.ReplaceAllString(text, "") }

// MatchColumn names, with a join's tag, the column that says whether the join found a row.
const MatchColumn = "ballpark:match"

var plainSpelling = strings.NewReplacer(
	`"count_star"()`, "count(*)",
	`"`+MatchColumn+`", `, "",
	`"`+MatchColumn+`"`, "a join's match",
	`"`, "",
)

// Plain respells text that has SQL in it, for a message.
func Plain(text string) string { return plainSpelling.Replace(Untagged(text)) }

// Brief spells the expression for a message: short, and not for DuckDB.
func (e *Expr) Brief() string {
	const longest = 60
	text := []rune(Plain(e.sql))
	if len(text) > longest {
		return string(text[:longest-1]) + "…"
	}
	return string(text)
}

var plainWord = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Spelled is a name as a user would type it in one of Ballpark's own statements.
func Spelled(name string) string {
	if plainWord.MatchString(name) {
		return name
	}
	return duck.Name(name)
}
