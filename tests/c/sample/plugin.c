// Links the library, which then stays out of the global scope of the program that opens this.
#include "sample.h"

int plugin_sum(const int *values) { return sum_three(values); }
