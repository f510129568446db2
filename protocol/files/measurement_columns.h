/* What each column of a spreadsheet of measurements holds. Private to its reader. */
#ifndef PROTOCOL_FILES_MEASUREMENT_COLUMNS_H
#define PROTOCOL_FILES_MEASUREMENT_COLUMNS_H

#include "protocol/files/measurement_cell.h"
#include "solver/verdict.h"

enum role {
	ROLE_NONE,
	ROLE_SLICE,   /* a key of the slice itself */
	ROLE_CHANNEL, /* or a column that is not ours: only the machine can tell */
	ROLE_PRESSURE,
	ROLE_MSE,
};

struct column {
	char key[CELL_SIZE]; /* in lower case, without its unit */
	enum role role;
	const char *needed_unit; /* "" for none; NULL when only the machine can tell */
	char unit[CELL_SIZE];	 /* the SI unit of what was given or, if unknown, that itself */
	double factor;
	const struct column
		*bare_sigma; /* its _sigma column, if that lacks the unit that this has */
	double psi_n;	     /* of a pressure point */
	double r_m, z_m;     /* of an MSE channel */
};

struct column column_from_heading(const char *heading);

/* Takes a unit from the row under the header. */
void column_set_unit(struct column *column, const char *text);

/* False when it has a unit that does not fit it. */
bool column_check_unit(const struct column *column, char why[MARGIN_DETAIL_SIZE]);

/* Once every unit has been set. */
void columns_find_bare_sigmas(struct column *columns, int count);

/* A sigma with no unit is in SI. False when one looks as if it were in its value's unit instead. */
bool columns_check_bare_sigmas(const struct column *columns, int count,
			       const char (*cells)[CELL_SIZE], char decimal_mark,
			       char why[MARGIN_DETAIL_SIZE]);

/* A new reference: the slice that a row of cells stands for. */
json_t *columns_to_slice(const struct column *columns, int count, const char (*cells)[CELL_SIZE],
			 char decimal_mark);

#endif
