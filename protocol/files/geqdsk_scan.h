/* Numbers as Fortran and C programs print them. Private to the G-EQDSK reader. */
#ifndef PROTOCOL_FILES_GEQDSK_SCAN_H
#define PROTOCOL_FILES_GEQDSK_SCAN_H

#include <stdbool.h>

/* A place in borrowed text, which need not end in NUL. Copy it to look ahead. */
struct geqdsk_scan {
	const char *at, *end;
	int line; /* from 1 */
};

enum geqdsk_token {
	GEQDSK_TOKEN_END,
	GEQDSK_TOKEN_TEXT, /* not a number; the scan stays at its start */
	GEQDSK_TOKEN_INTEGER,
	GEQDSK_TOKEN_REAL, /* also NaN, Infinity, and the stars of a Fortran overflow, as NaN */
};

/* Reads the next number, on this line or a later one. */
enum geqdsk_token geqdsk_scan_number(struct geqdsk_scan *scan, double *value);

/* Passes blanks and line ends. False at the end of the text. */
bool geqdsk_scan_to_word(struct geqdsk_scan *scan);

/* Passes the rest of this line, and returns that part as a scan of its own. */
struct geqdsk_scan geqdsk_scan_line(struct geqdsk_scan *scan);

#endif
