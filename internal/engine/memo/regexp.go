package memo

import (
	"regexp"
	"sync"
)

// Regexp compiles a package's pattern when it is first used, and so not at the start of every command.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
