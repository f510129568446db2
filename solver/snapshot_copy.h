/* Copies of a snapshot with its arrays. Nothing here allocates. */
#ifndef SOLVER_SNAPSHOT_COPY_H
#define SOLVER_SNAPSHOT_COPY_H

#include "solver/snapshot.h"

#include <stddef.h>

enum {
	SNAPSHOT_ARRAYS = 10,
	SNAPSHOT_VALUES_MAX = MARGIN_GRID_MAX * (MARGIN_GRID_MAX + 5) + 4 * MARGIN_OUTLINE_MAX,
};

struct snapshot_array {
	const double **values; /* the snapshot's own member */
	size_t count;	       /* 0 when the array is absent */
};

/* The one list of a snapshot's arrays. Its counts must be within their limits. */
void snapshot_list_arrays(struct margin_snapshot *snapshot,
			  struct snapshot_array arrays[SNAPSHOT_ARRAYS]);

/* How many doubles a copy takes; at most SNAPSHOT_VALUES_MAX. */
size_t margin_snapshot_value_count(const struct margin_snapshot *snapshot);

/* The copy points into the storage. */
struct margin_snapshot margin_snapshot_copy(const struct margin_snapshot *from, double *storage);

#endif
