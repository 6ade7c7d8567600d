#include <stdbool.h>
#include <stdint.h>

void ceiling_set(int64_t bytes);
bool ceiling_is_set(void);
int64_t ceiling_used(void);
