/* Shorthand for tests and benchmarks of the whole solver. Each fails loudly. */
#ifndef TESTS_SUPPORT_SOLVING_H
#define TESTS_SUPPORT_SOLVING_H

#include "protocol/geqdsk.h"
#include "solver/energy/energy.h"
#include "solver/margin.h"

/* The measured DIII-D plasma if ../shared is there, and otherwise a made one. */
const char *solving_usual_path(void);

struct geqdsk solving_read(const char *path);
struct margin_solver *solving_create(struct margin_options options);

/* One solve with a solver of its own. The verdict lasts until the next call. */
const struct margin_verdict *solving_once(const struct margin_snapshot *snapshot,
					  struct margin_options options);
const struct margin_verdict *solving_file(const char *path, struct margin_options options);

/* The solve of median time among `tries`, with its stages. */
struct solving_time {
	double ms;
	struct margin_timing stages;
};
struct solving_time solving_time(struct margin_solver *solver,
				 const struct margin_snapshot *snapshot, int tries,
				 struct margin_verdict *verdict);

/* The matrix behind the first mode of the solver's last verdict. It lives in the arena. */
struct elements solving_elements(const struct margin_solver *solver, struct arena *arena);

#endif
