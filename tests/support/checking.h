/* Shorthand for tests of the checks. */
#ifndef TESTS_SUPPORT_CHECKING_H
#define TESTS_SUPPORT_CHECKING_H

#include "solver/checks/checker.h"

/* One solve and its checks, but for the higher n, with a solver of its own. The machine may be
 * NULL. The verdict lasts until the next call. */
const struct margin_verdict *checking_once(const struct margin_snapshot *snapshot,
					   struct margin_options options,
					   const struct margin_machine *machine);
const struct margin_verdict *checking_file(const char *path, struct margin_options options);

/* The same for a snapshot that a stream repeats until its first rung stands alone. */
const struct margin_verdict *checking_recalled(const struct margin_snapshot *snapshot,
					       struct margin_options options);

#endif
