#include "solver/verdict.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void margin_verdict_clear(struct margin_verdict *verdict)
{
	*verdict = (struct margin_verdict){
		.margin = NAN,
		.margin_error = NAN,
		.equilibrium = {.q0 = NAN,
				.q_min = NAN,
				.q95 = NAN,
				.beta_n = NAN,
				.beta_p = NAN,
				.li = NAN,
				.ip_a = NAN,
				.axis_r_m = NAN,
				.axis_z_m = NAN,
				.force_balance_error = NAN,
				.minor_radius_m = NAN},
		.vertical = {NAN, NAN, NAN},
		.ballooning = {.pressure_factor = NAN, .psi_n = NAN},
		.greenwald_fraction = NAN,
	};
	for (int check = 0; check < MARGIN_CHECKS; check++) {
		verdict->checks[check].time_s = NAN;
	}
}

struct margin_mode margin_mode_blank(int n)
{
	return (struct margin_mode){
		.n = n,
		.lambda = NAN,
		.lambda_lower = NAN,
		.margin = NAN,
		.margin_error = NAN,
		.margin_no_wall = NAN,
		.margin_core_pinned = NAN,
		.margin_core_free = NAN,
		.peak_psi_n = NAN,
		.drive_pressure = NAN,
		.drive_current = NAN,
		.mercier_worst = NAN,
		.edge_psi_n = NAN,
		.q_edge = NAN,
		.wall_growth_rate_per_s = NAN,
	};
}

bool margin_verdict_refuse(struct margin_verdict *verdict, enum margin_reason reason,
			   const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(verdict->detail, sizeof verdict->detail, format, arguments);
	va_end(arguments);
	verdict->verdict = MARGIN_UNKNOWN;
	verdict->reason = reason;
	return false;
}

void margin_verdict_assume(struct margin_verdict *verdict, const char *format, ...)
{
	struct margin_equilibrium *equilibrium = &verdict->equilibrium;
	if (equilibrium->assumed_count == MARGIN_ASSUMED_MAX) {
		return;
	}
	char *sentence = equilibrium->assumed[equilibrium->assumed_count];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(sentence, MARGIN_ASSUMED_SIZE, format, arguments);
	va_end(arguments);
	for (int k = 0; k < equilibrium->assumed_count; k++) {
		if (strcmp(equilibrium->assumed[k], sentence) == 0) {
			return;
		}
	}
	equilibrium->assumed_count++;
}
