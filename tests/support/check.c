#include "tests/support/check.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum result { PASSED, FAILED, SKIPPED, RESULTS };

static jmp_buf test_end;
static const char *test_name;
static char test_case[256];
static int totals[RESULTS];

void check_run(const char *name, void (*test)(void))
{
	test_name = name;
	test_case[0] = '\0';
	if (setjmp(test_end) == 0) {
		test();
		totals[PASSED]++;
	}
}

void check_case(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(test_case, sizeof test_case, format, arguments);
	va_end(arguments);
}

void check_needs_shared(void)
{
	if (access("../shared/equilibria", R_OK) != 0) {
		printf("%s: skipped, as ../shared is not there\n", test_name);
		totals[SKIPPED]++;
		longjmp(test_end, 1);
	}
}

int check_finish(void)
{
	printf("%d passed, %d failed, %d skipped\n", totals[PASSED], totals[FAILED],
	       totals[SKIPPED]);
	return totals[FAILED] > 0;
}

void check_fail(const char *file, int line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	printf("%s:%d: %s [%s] failed: ", file, line, test_name, test_case);
	vprintf(format, arguments);
	putchar('\n');
	va_end(arguments);
	totals[FAILED]++;
	longjmp(test_end, 1);
}

void check_near(const char *file, int line, const char *name, double actual, double expected,
		double tolerance)
{
	if (!(fabs(actual - expected) <= tolerance)) {
		check_fail(file, line, "%s is %.12g, not %.12g within %.3g", name, actual, expected,
			   tolerance);
	}
}

void check_contains(const char *file, int line, const char *text, const char *part)
{
	if (!strstr(text, part)) {
		check_fail(file, line, "\"%s\" lacks \"%s\"", text, part);
	}
}
