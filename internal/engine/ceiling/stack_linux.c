// DuckDB recurses over whatever nests, such as the wildcards of a JSON path, and a stack that overflows
// ends the process. Most recursion allocates as it goes, so refusing it memory stops it in time.

#define _GNU_SOURCE
#include <pthread.h>
#include <stddef.h>

#include "ceiling_linux.h"

enum { STACK_RESERVE = 256 << 10 };

static _Thread_local bool stack_found;
static _Thread_local uintptr_t stack_end; // the lowest address, or 0 if it is not known

static void find_stack(void) {
	pthread_attr_t attributes;
	stack_found = true;
	if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
		void *lowest;
		size_t size;
		pthread_attr_getstack(&attributes, &lowest, &size);
		pthread_attr_destroy(&attributes);
		stack_end = size > 2 * STACK_RESERVE ? (uintptr_t)lowest : 0;
	}
}

bool ceiling_stack_is_short(void) {
	if (!stack_found) {
		find_stack();
	}
	return (uintptr_t)__builtin_frame_address(0) - stack_end < STACK_RESERVE;
}
