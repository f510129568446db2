#include "solver/magnetics.h"

#include <math.h>

void margin_magnetics_clear(struct margin_magnetics *magnetics)
{
	const struct margin_reading absent = {NAN, NAN};
	*magnetics = (struct margin_magnetics){
		.time_s = NAN,
		.ip_a = absent,
		.r_bt_tm = absent,
		.loop_offset_sigma_wb = NAN,
		.line_density_m3 = NAN,
		.q_axis = absent,
		.diamagnetic_flux_wb = absent,
	};
}
