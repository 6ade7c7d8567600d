// DuckDB parses JSON without recursion and then walks it with recursion, so a deep value would overflow
// the stack, which ends the process. The linker sends its JSON functions' calls to the parser through here.

#include <stddef.h>

#include "ceiling_linux.h"

enum { JSON_LEVELS = 5000 };

static bool nests_too_deep(const char *text, size_t length) {
	int depth = 0;
	bool quoted = false;
	for (size_t i = 0; i < length && depth <= JSON_LEVELS; i++) {
		char c = text[i];
		if (quoted) {
			i += c == '\\';
			quoted = c != '"';
		} else if (c == '"') {
			quoted = true;
		} else if (c == '[' || c == '{') {
			depth++;
		} else if ((c == ']' || c == '}') && --depth <= 0) {
			break; // the first value is all that is parsed
		}
	}
	return depth > JSON_LEVELS;
}

#define READ_JSON "_ZN13duckdb_yyjson16yyjson_read_optsEPcmjPKNS_10yyjson_alcEPNS_15yyjson_read_errE"

void *read_json(char *, size_t, uint32_t, const void *, void *) __asm__("__real_" READ_JSON);

void *read_shallow_json(char *, size_t, uint32_t, const void *, void *) __asm__("__wrap_" READ_JSON);
void *read_shallow_json(char *text, size_t length, uint32_t flags, const void *allocator, void *error) {
	// A valid value closes each level, so a shorter text cannot be too deep.
	if (length > 2 * JSON_LEVELS && ceiling_is_set() && nests_too_deep(text, length)) {
		throw_length_error("a JSON value nests deeper than the limit of 5000 levels");
	}
	return read_json(text, length, flags, allocator, error);
}
