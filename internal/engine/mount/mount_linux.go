package mount

/*
#cgo LDFLAGS: -Wl,--wrap=open -Wl,--wrap=close -Wl,--wrap=pread
#cgo LDFLAGS: -Wl,--wrap=__xstat -Wl,--wrap=__lxstat -Wl,--wrap=__fxstat
#include <stdint.h>
*/
import "C"

import "unsafe"

// Supported says whether DuckDB can read mounted files on this system.
const Supported = true

// ballparkFindMounted gives the id and the size of the file at a path below the root. The id of none is 0.
//
//export ballparkFindMounted
func ballparkFindMounted(path *C.char, size *C.int64_t) C.int64_t {
	f := at(C.GoString(path))
	if f == nil {
		return 0
	}
	*size = C.int64_t(f.size)
	return C.int64_t(f.id)
}

//export ballparkReadMounted
func ballparkReadMounted(id C.int64_t, buffer unsafe.Pointer, length, offset C.int64_t) C.int {
	if f := withID(int64(id)); f != nil && f.read(unsafe.Slice((*byte)(buffer), length), int64(offset)) {
		return 1
	}
	return 0
}
