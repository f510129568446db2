/* The free-form first line of a G-EQDSK file. Private to the reader. */
#ifndef PROTOCOL_FILES_GEQDSK_TITLE_H
#define PROTOCOL_FILES_GEQDSK_TITLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GEQDSK_GRIDS_MAX = 4 };

struct geqdsk_grid {
	int r_count, z_count;
};

struct geqdsk_title {
	/* Pairs that may be the grid's size, likeliest first; all are within the limits. */
	int grid_count;
	struct geqdsk_grid grids[GEQDSK_GRIDS_MAX];
	struct geqdsk_grid out_of_range; /* a likelier pair than those; zero if there is none */
	int64_t shot;			 /* 0 when it names none */
	double time_s;			 /* NaN when it names none */
};

struct geqdsk_title geqdsk_title_read(const char *text, size_t size);

/* Whether the text begins as these files do: a title with a grid size, then a line of reals. */
bool geqdsk_starts(const char *text, size_t size);

#endif
