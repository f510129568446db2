/* A snapshot that the package holds. */
#ifndef CLIENT_PYTHON_BINDING_SNAPSHOT_H
#define CLIENT_PYTHON_BINDING_SNAPSHOT_H

#include "protocol/files/loader.h"

#include <limits.h>

struct binding_snapshot {
	struct loaded loaded;
	char path[PATH_MAX];		  /* a copy, because it outlives the loader */
	char refusal[MARGIN_DETAIL_SIZE]; /* empty when it was read */
};

/* Why it cannot serve as that kind of snapshot, or NULL when it can. */
const char *snapshot_objection(const struct binding_snapshot *snapshot, enum snapshot_kind kind);

#endif
