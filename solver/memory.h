/* How much memory a solver sets aside for its options. */
#ifndef SOLVER_MEMORY_H
#define SOLVER_MEMORY_H

#include "solver/options.h"

#include <stddef.h>

struct memory_needs {
	size_t kept_bytes, work_bytes;
	size_t certain_bytes; /* of the work, what every solve will touch */
};

struct memory_needs memory_needs_for(const struct margin_options *options);

#endif
