/* Assertions for the C tests. They need only libc, so the solver's tests build on a bare host. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <stdbool.h>

/* A failed check ends the running test. CHECK_NEAR fails on NaN. */
#define CHECK(condition) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, "%s", #condition))
#define CHECK_NEAR(actual, expected, tolerance) \
	check_near(__FILE__, __LINE__, #actual, actual, expected, tolerance)
#define CHECK_CONTAINS(text, part) check_contains(__FILE__, __LINE__, text, part)
#define RUN(test) check_run(#test, test)

void check_run(const char *name, void (*test)(void));

/* Names the case that a loop is on; printed if a check then fails. */
void check_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the running test as skipped unless ../shared is there. */
void check_needs_shared(void);

/* Prints the totals and returns main's exit status. */
int check_finish(void);

_Noreturn void check_fail(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void check_near(const char *file, int line, const char *name, double actual, double expected,
		double tolerance);
void check_contains(const char *file, int line, const char *text, const char *part);

#endif
