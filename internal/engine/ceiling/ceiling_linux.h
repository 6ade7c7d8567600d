#include <stdbool.h>
#include <stdint.h>

void ceiling_set(int64_t bytes);
bool ceiling_is_set(void);
int64_t ceiling_used(void);

// ceiling_stack_is_short reports whether the thread has nearly used up its stack.
bool ceiling_stack_is_short(void);

// From C++'s library.
int uncaught_exceptions(void) __asm__("_ZSt19uncaught_exceptionsv");
_Noreturn void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");
_Noreturn void throw_length_error(const char *message) __asm__("_ZSt20__throw_length_errorPKc");
