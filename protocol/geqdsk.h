/* G-EQDSK files. Needs only libc, so the solver's tests and benchmarks can use it anywhere. */
#ifndef PROTOCOL_GEQDSK_H
#define PROTOCOL_GEQDSK_H

#include "solver/snapshot.h"
#include "solver/verdict.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { GEQDSK_BYTES_MAX = 64 << 20 };

/* How the title begins in the files that geqdsk_write() makes. */
#define GEQDSK_OWN_TITLE "  margind  #"

struct geqdsk {
	struct margin_snapshot snapshot; /* points into storage */
	int64_t shot;			 /* from the title; 0 when it names none */
	double time_s;			 /* from the title; NaN when it names none */
	double *storage;
};

/* On failure these say why, with the line and the field, and leave nothing to free. */
bool geqdsk_parse(const char *text, size_t size, struct geqdsk *file, char why[MARGIN_DETAIL_SIZE]);
bool geqdsk_read(const char *path, struct geqdsk *file, char why[MARGIN_DETAIL_SIZE]);
void geqdsk_free(struct geqdsk *file);

/* Writes the standard fixed-width form; absent arrays go as zeros. False on a write error. */
bool geqdsk_write(FILE *stream, const struct margin_snapshot *snapshot, int64_t shot,
		  double time_s);

#ifdef __cplusplus
}
#endif

#endif
