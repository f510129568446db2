#include "solver/planning/solovev.h"

#include "solver/support/numeric.h"

struct margin_snapshot solovev_make(struct solovev shape, struct solovev_arrays arrays)
{
	const double r0 = 3, f0 = 6, offset = 0.37;
	double inner = r0 * sqrt(1 - 2 * shape.epsilon), outer = r0 * sqrt(1 + 2 * shape.epsilon);
	double x_squared = shape.diverted ? inner * inner : 0;
	double b = f0 * shape.elongation / (2 * shape.q0 * r0 * r0 * sqrt(r0 * r0 - x_squared));
	double a = b / square(shape.elongation), span = b * square(shape.epsilon * r0 * r0);
	double top = shape.elongation * r0 * (shape.diverted ? sqrt(shape.epsilon) : shape.epsilon);
	struct margin_snapshot s = {
		.r_count = shape.r_count,
		.z_count = shape.z_count,
		.r_min_m = inner - 0.2 * (outer - inner),
		.r_max_m = outer + 0.2 * (outer - inner),
		.z_min_m = -1.45 * top,
		.z_max_m = 1.45 * top,
		.psi_axis = offset,
		.psi_boundary = offset + span,
		.psi_axis_repeated = offset,
		.psi_boundary_repeated = offset + span,
		.profile_count = shape.r_count,
		.axis_r_m = r0,
		.ip_a = NAN,
		.psi = arrays.psi,
		.f_tm = arrays.f_tm,
		.pressure_pa = arrays.pressure_pa,
		.ff_prime = arrays.ff_prime,
		.p_prime = arrays.p_prime,
	};
	for (int i = 0; i < s.r_count; i++) {
		double x = i / (s.r_count - 1.0), r = s.r_min_m + x * (s.r_max_m - s.r_min_m);
		arrays.p_prime[i] = -2 * (a + b) / MU0;
		arrays.ff_prime[i] = 2 * a * x_squared;
		arrays.pressure_pa[i] = arrays.p_prime[i] * span * (x - 1);
		arrays.f_tm[i] = sqrt(f0 * f0 + 2 * arrays.ff_prime[i] * span * x);
		for (int j = 0; j < s.z_count; j++) {
			double z = s.z_max_m * (2.0 * j / (s.z_count - 1) - 1);
			arrays.psi[i + s.r_count * j] = offset + a * (r * r - x_squared) * z * z +
							b * square(r * r - r0 * r0) / 4;
		}
	}
	return s;
}
