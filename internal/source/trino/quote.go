package trino

import (
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// Text quotes a string. Trino quotes names as duck.Name does, but ignores their case.
func Text(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// A Name is that of a schema or a table, in its parts.
type Name []string

var namePart = memo.Regexp(`^(?:"((?:[^"]|"")+)"|([^".\s]+))(\.?)`)

// ParseName reads a name of so many parts, such as hive.web.events, in which any part may be quoted.
func ParseName(text string, parts int) (name Name, err error) {
	rest, more := text, true
	for more {
		match := namePart().FindStringSubmatch(rest)
		if match == nil {
			break
		}
		name = append(name, strings.ToLower(strings.ReplaceAll(match[1], `""`, `"`)+match[2]))
		rest = rest[len(match[0]):]
		more = match[3] != ""
	}
	if more || rest != "" || len(name) != parts {
		return nil, fmt.Errorf("%q is not a name like %s", text, strings.Join([]string{"catalog", "schema", "table"}[:parts], "."))
	}
	return name, nil
}

var plainPart = memo.Regexp(`^[a-z_][a-z0-9_]*$`)

// String spells the name for people and for ParseName.
func (n Name) String() string { return n.join(plainPart().MatchString) }

// SQL spells the name for Trino.
func (n Name) SQL() string { return n.join(func(string) bool { return false }) }

func (n Name) join(plain func(part string) bool) string {
	parts := make([]string, len(n))
	for i, part := range n {
		parts[i] = part
		if !plain(part) {
			parts[i] = duck.Name(part)
		}
	}
	return strings.Join(parts, ".")
}

// partsOf reads the Table or Schema of a catalog.Remote. Whatever it is given, it is only a name.
func partsOf(name string) Name {
	for _, parts := range []int{3, 2} {
		if parsed, err := ParseName(name, parts); err == nil {
			return parsed
		}
	}
	return Name{name}
}

// Quoted is the SQL for such a name.
func Quoted(name string) string { return partsOf(name).SQL() }

// CatalogOf is its first part.
func CatalogOf(name string) string { return partsOf(name)[0] }
