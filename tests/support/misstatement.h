/* A sound equilibrium, stated slightly wrongly in the ways that real producers do. */
#ifndef TESTS_SUPPORT_MISSTATEMENT_H
#define TESTS_SUPPORT_MISSTATEMENT_H

#include "solver/verdict.h"
#include "tests/support/specimen.h"

#include <stdint.h>

enum misstatement {
	MISSTATED_PRESSURE,
	MISSTATED_FF_PRIME,
	MISSTATED_BOUNDARY,
	MISSTATED_THINNED,
	MISSTATED_ROUNDED,
	MISSTATEMENTS,
};
extern const char *const MISSTATEMENT_NAMES[MISSTATEMENTS];

/* Copies `sound` with one misstatement of a size drawn from the seed: 1 to 5% either way, every
 * second or fourth point down to 33, or four or five digits. The slope columns and the boundary's
 * outline are left out, since they would give the right values away. MISSTATEMENTS does only that.
 */
void misstate(struct specimen *specimen, const struct margin_snapshot *sound,
	      enum misstatement kind, uint64_t *seed);

struct honesty {
	int modes, refused, unknown, false_stable;
	int compared, covered; /* margins, and those within their error of the sound one's */
};

/* Adds one misstated verdict. Returns whether all was well with it. */
bool honesty_count(struct honesty *honesty, const struct margin_verdict *misstated,
		   const struct margin_verdict *sound);

#endif
