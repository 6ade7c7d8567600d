package headstart

/*
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

static void grow_heap(size_t bytes) {
	// Once malloc has had a mapped block back, it takes smaller ones from the heap, and keeps them there when they are freed.
	char *volatile block = malloc(bytes + 4096);
	free(block);
	block = malloc(bytes);
	if (block != NULL) {
		madvise((void *)((uintptr_t)block & -4096), bytes, MADV_HUGEPAGE);
	}
	free(block);
}
*/
import "C"

// growHeap gives this thread's malloc room for DuckDB's catalog, in huge pages. Else it takes a system call and a fault for each small page.
func growHeap() { C.grow_heap(12 << 20) }
