/* Back ends keep what needs a large library in a module, which is loaded only when asked for. */
#ifndef SOLVER_BACKENDS_MODULE_H
#define SOLVER_BACKENDS_MODULE_H

#include "solver/verdict.h"

#include <limits.h>

/* The module that was built or installed with this code, which is in a program or in libmargin.so.
 * Returns `path`. */
const char *module_usual_path(const char *name, char path[PATH_MAX]);

struct module {
	const char *name, *path;
	const char *symbol;	/* the one that it exports */
	const char *built_with; /* what make must find to build it */
	bool global;		/* its library loads plug-ins, which expect to see that library */
};

/* The symbol's address, or NULL and the cause. Modules are never unloaded: they start threads. */
const void *module_load(struct module module, char why[MARGIN_DETAIL_SIZE]);

#endif
