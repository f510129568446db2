/* The `equilibrium` of the IMAS data dictionary, versions 3 and 4, from any container. */
#ifndef PROTOCOL_FILES_IMAS_EQUILIBRIUM_H
#define PROTOCOL_FILES_IMAS_EQUILIBRIUM_H

#include "protocol/files/loader.h"

/* values[row * columns + column]. A list has one column, and a number one row too. */
struct imas_array {
	const double *values;
	int rows, columns;
};

/* A path is written as OMAS does: "equilibrium.time_slice.3.profiles_2d.0.psi". `find` is false
 * where there are no numbers. What it gives must last until imas_equilibrium_read() returns. */
struct imas_tree {
	bool (*find)(void *context, const char *path, struct imas_array *array);
	void *context;
};

/* Sets the message and the storage from one time slice; the label is set on failure too. */
bool imas_equilibrium_read(const struct imas_tree *tree, int index, struct loaded *loaded,
			   char why[MARGIN_DETAIL_SIZE]);

#endif
