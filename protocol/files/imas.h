/* What the readers of IMAS data share. */
#ifndef PROTOCOL_FILES_IMAS_H
#define PROTOCOL_FILES_IMAS_H

#include <stdbool.h>

/* The data dictionary marks a real that was never set with -9e40, and an integer with -999999999.
 */
static inline bool imas_is_empty(double value)
{
	return value <= -8.9e40 || value == -999999999;
}

#endif
