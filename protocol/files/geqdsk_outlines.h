/* The boundary and the limiter that end a G-EQDSK file. Private to the reader. */
#ifndef PROTOCOL_FILES_GEQDSK_OUTLINES_H
#define PROTOCOL_FILES_GEQDSK_OUTLINES_H

#include "protocol/files/geqdsk_scan.h"
#include "solver/verdict.h"

enum {
	GEQDSK_OUTLINE_VALUES_MAX = 1 << 17, /* read from the file; long outlines are thinned */
	GEQDSK_OUTLINE_STORAGE = 4 * MARGIN_OUTLINE_MAX + GEQDSK_OUTLINE_VALUES_MAX, /* doubles */
};

/* Whether the next line holds only whole numbers, as that of the two counts does. */
bool geqdsk_outlines_counted(struct geqdsk_scan scan);

/* Starts after q, and points the snapshot's outlines into the storage. Counts may be wrong or
 * missing. An outline that is cut short is dropped. Fails when the arrays before ran on past their
 * sizes. */
bool geqdsk_outlines_read(struct geqdsk_scan scan, double *storage,
			  struct margin_snapshot *snapshot, char why[MARGIN_DETAIL_SIZE]);

#endif
