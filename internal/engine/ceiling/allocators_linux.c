// DuckDB takes memory through C++'s operator new and through duckdb::Allocator. This file defines
// both under their mangled names, and the linker prefers these definitions to the libraries'.

#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "ceiling_linux.h"

// The jemalloc that is built into DuckDB.
void *duckdb_je_malloc(size_t size);
void *duckdb_je_realloc(void *block, size_t size);
void duckdb_je_free(void *block);
int duckdb_je_mallctl(const char *name, void *old, size_t *old_size, void *new, size_t new_size);

// C++ ends the process if an allocation fails in a destructor, or while a failure is reported. Such
// allocations are small. So a small one may pass the ceiling by an eighth, and a thread that has
// been refused gets a grace of small ones with which to fail.
enum { SMALL = 32 << 10, GRACE = 1 << 20 };

static _Atomic int64_t ceiling; // 0 while nothing is counted
static _Atomic int64_t used;
static _Atomic int64_t freed; // in large blocks, since the last purge
static _Thread_local int64_t grace;

void ceiling_set(int64_t bytes) { ceiling = bytes; }

bool ceiling_is_set(void) { return ceiling > 0; }

int64_t ceiling_used(void) { return used; }

static void count(int64_t bytes) {
	if (ceiling > 0) {
		used += bytes;
	}
}

static void count_freed(size_t size) {
	count(-size);
	if (size >= SMALL && ceiling > 0) {
		freed += size;
	}
}

// Each allocator keeps freed pages for its own reuse, a heap for each thread. purge gives
// them back to the system when, with what is in use, they might pass the ceiling.
static void purge(void) {
	if (freed > ceiling / 16 && used + freed > ceiling) {
		freed = 0;
		duckdb_je_mallctl("arena.4096.purge", NULL, NULL, NULL, 0); // 4096 means all of them
		malloc_trim(0);
	}
}

// take adds to what is used, unless that would pass a limit. What does not fit is never
// counted, even for a moment, or another thread's small allocation would fail for it.
static bool take(int64_t size, int64_t limit) {
	for (int64_t before = used; size <= limit - before;) {
		if (atomic_compare_exchange_weak(&used, &before, before + size)) {
			return true;
		}
	}
	return false;
}

// admit counts an allocation, unless it must fail.
static bool admit(size_t size) {
	int64_t most = ceiling;
	if (most == 0) {
		return true;
	}
	bool small = size < SMALL, deep = ceiling_stack_is_short();
	if (!deep && size <= (size_t)most && take(size, small ? most + most / 8 : most)) {
		if (!small) {
			purge();
		}
		return true;
	}
	if (small && (uncaught_exceptions() > 0 || (!deep && grace > 0))) {
		grace -= size;
		used += size;
		return true;
	}
	grace = GRACE;
	return false;
}

// operator new and operator delete. A plain delete is not told the size, so both ask malloc for it.

void *try_new(size_t size) __asm__("_ZnwmRKSt9nothrow_t");
void *try_new(size_t size) {
	if (ceiling == 0) {
		return malloc(size);
	}
	if (!admit(size)) {
		return NULL;
	}
	void *block = malloc(size);
	count(malloc_usable_size(block) - size);
	return block;
}

void *must_new(size_t size) __asm__("_Znwm");
void *must_new(size_t size) {
	void *block = try_new(size);
	if (block == NULL) {
		throw_bad_alloc();
	}
	return block;
}

void delete(void *block) __asm__("_ZdlPv");
void delete(void *block) {
	if (ceiling > 0) {
		count_freed(malloc_usable_size(block));
	}
	free(block);
}

void *try_new_array(size_t) __asm__("_ZnamRKSt9nothrow_t") __attribute__((alias("_ZnwmRKSt9nothrow_t")));
void *must_new_array(size_t) __asm__("_Znam") __attribute__((alias("_Znwm")));
void delete_array(void *) __asm__("_ZdaPv") __attribute__((alias("_ZdlPv")));
void delete_sized(void *) __asm__("_ZdlPvm") __attribute__((alias("_ZdlPv")));
void delete_sized_array(void *) __asm__("_ZdaPvm") __attribute__((alias("_ZdlPv")));

// The three functions behind every duckdb::Allocator, which takes NULL for being out of memory.

void *allocate(void *, size_t) __asm__("_ZN6duckdb9Allocator15DefaultAllocateEPNS_20PrivateAllocatorDataEm");
void *allocate(void *allocator, size_t size) {
	if (!admit(size)) {
		return NULL;
	}
	void *block = duckdb_je_malloc(size);
	if (block == NULL) {
		count(-size);
	}
	return block;
}

void *reallocate(void *, void *, size_t, size_t)
	__asm__("_ZN6duckdb9Allocator17DefaultReallocateEPNS_20PrivateAllocatorDataEPhmm");
void *reallocate(void *allocator, void *block, size_t old_size, size_t size) {
	if (!admit(size)) {
		return NULL;
	}
	void *moved = duckdb_je_realloc(block, size);
	count_freed(moved == NULL ? size : old_size);
	return moved;
}

void release(void *, void *, size_t) __asm__("_ZN6duckdb9Allocator11DefaultFreeEPNS_20PrivateAllocatorDataEPhm");
void release(void *allocator, void *block, size_t size) {
	count_freed(size);
	duckdb_je_free(block);
}
