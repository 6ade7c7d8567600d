package ceiling

/*
#cgo CFLAGS: -O2 -fexceptions
#cgo LDFLAGS: -Wl,--allow-multiple-definition -lstdc++
#cgo LDFLAGS: -Wl,--wrap=_ZN13duckdb_yyjson16yyjson_read_optsEPcmjPKNS_10yyjson_alcEPNS_15yyjson_read_errE
#include "ceiling_linux.h"
*/
import "C"

import _ "github.com/duckdb/duckdb-go-bindings" // the library whose functions the C files call and replace

// Set caps DuckDB at so many bytes, which must be positive.
// Counting starts here, so call it before any engine is opened.
func Set(bytes int64) { C.ceiling_set(C.int64_t(bytes)) }

// Used gives the bytes that DuckDB has taken since Set, and not given back.
func Used() int64 { return int64(C.ceiling_used()) }
