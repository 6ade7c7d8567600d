package duck

import (
	"strconv"
	"strings"
)

// Name quotes an identifier.
func Name(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Text quotes a string. The C API ends a statement at a zero byte, so those
// are spelled out.
func Text(s string) string {
	quoted := "'" + strings.ReplaceAll(s, "'", "''") + "'"
	if strings.ContainsRune(s, 0) {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

// Number writes x as a DOUBLE. Bare digits would be a DECIMAL, which is slow.
func Number(x float64) string { return "'" + strconv.FormatFloat(x, 'g', -1, 64) + "'::DOUBLE" }

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// Paths writes a list of files for a reader function, which would otherwise
// take the wildcards in their names for patterns.
func Paths(paths ...string) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = Text(globEscaper.Replace(path))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
