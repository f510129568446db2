#include "solver/options.h"

#include <stdarg.h>
#include <stdio.h>

struct margin_options margin_options_default(void)
{
	return (struct margin_options){.n_count = 3, .n = {1, 2, 3}, .tolerate_sawtooth = true};
}

struct margin_options margin_options_plain(struct margin_options options)
{
	options.elements = options.order = options.harmonics = 0;
	options.preconditioner = MARGIN_PRECONDITIONER_LU;
	options.backend = MARGIN_BACKEND_CPU;
	return options;
}

__attribute__((format(printf, 3, 4))) static bool refuse(char *why, size_t size, const char *format,
							 ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(why, size, format, arguments);
	va_end(arguments);
	return false;
}

static bool check_n(const struct margin_options *options, char *why, size_t size)
{
	if (options->n_count < 1 || options->n_count > MARGIN_MODES_MAX) {
		return refuse(why, size, "give 1 to %d values of n", MARGIN_MODES_MAX);
	}
	for (int i = 0; i < options->n_count; i++) {
		if (options->n[i] == 0) {
			return refuse(why, size,
				      "n = 0 is the vertical check's, which needs a machine with "
				      "resistances");
		}
		if (options->n[i] < 0 || options->n[i] > MARGIN_N_MAX) {
			return refuse(why, size, "n must be from 1 to %d", MARGIN_N_MAX);
		}
	}
	return true;
}

bool margin_options_check(const struct margin_options *options, char *why, size_t size)
{
	const struct margin_wall *wall = &options->wall;
	const struct {
		const char *name;
		double value, low, high;
		bool applies;
	} ranges[] = {
		{"edge", options->edge_psi_n, 0.5, 1, options->edge_psi_n != 0},
		{"elements", options->elements, 1, MARGIN_ELEMENTS_MAX, options->elements != 0},
		{"order", options->order, 1, MARGIN_ORDER_MAX, options->order != 0},
		{"harmonics", options->harmonics, MARGIN_HARMONICS_MIN, MARGIN_HARMONICS_MAX,
		 options->harmonics != 0},
		{"threads", options->threads, 1, MARGIN_THREADS_MAX, options->threads != 0},
		{"the wall's resistance", options->wall_resistance_ohm, 0, 1, true},
		{"the wall's points", wall->outline.count, 3, MARGIN_OUTLINE_MAX,
		 wall->kind == MARGIN_WALL_OUTLINE},
	};
	for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
		if (ranges[i].applies &&
		    !(ranges[i].value >= ranges[i].low && ranges[i].value <= ranges[i].high)) {
			return refuse(why, size, "%s must be from %g to %g", ranges[i].name,
				      ranges[i].low, ranges[i].high);
		}
	}
	return check_n(options, why, size);
}
