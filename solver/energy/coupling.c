#include "solver/energy/coupling.h"

#include "solver/support/numeric.h"

/* A coupling is dropped only if it and all beyond it are below this share of the mean. */
static const double DROPPED_BELOW = 1e-6;

enum { CENTRE = MARGIN_HARMONICS_MAX };

/* The largest |m - l| that is kept. */
static int coupling_reach(const double complex *metric, int count)
{
	double psi = creal(metric[METRIC_PSI_PSI * count]);
	double theta = creal(metric[METRIC_THETA_THETA * count]);
	double zeta = creal(metric[METRIC_ZETA_ZETA * count]);
	const double mean_squared[METRIC_TERMS] = {
		[METRIC_PSI_PSI] = psi * psi,	    [METRIC_PSI_THETA] = psi * theta,
		[METRIC_PSI_ZETA] = psi * zeta,	    [METRIC_THETA_THETA] = theta * theta,
		[METRIC_THETA_ZETA] = theta * zeta, [METRIC_ZETA_ZETA] = zeta * zeta,
	};
	for (int d = count - 1; d > 0; d--) {
		for (int term = 0; term < METRIC_TERMS; term++) {
			double complex value = metric[term * count + d];
			if (creal(value * conj(value)) >
			    square(DROPPED_BELOW) * mean_squared[term]) {
				return d;
			}
		}
	}
	return 0;
}

VECTORISED void coupling_prepare(struct coupling *coupling, const struct mesh *mesh,
				 struct station station)
{
	double complex metric[METRIC_TERMS * MARGIN_HARMONICS_MAX];
	int count = TILE * band_size(station.band);
	surfaces_metric(mesh->surfaces, station.rho, count, metric);
	int reach = coupling_reach(metric, count);

	coupling->n = mesh->n;
	coupling->first_m = mesh->m_low + TILE * station.band.first;
	coupling->size = band_size(station.band);
	coupling->band = tiles_for(reach) + 1;
	coupling->profiles = surfaces_profiles(mesh->surfaces, station.rho);
	for (int term = 0; term < METRIC_TERMS; term++) {
		double *re = &coupling->re[term][CENTRE], *im = &coupling->im[term][CENTRE];
		for (int d = 0; d < count; d++) {
			re[d] = d <= reach ? creal(metric[term * count + d]) : 0;
			im[d] = d <= reach ? cimag(metric[term * count + d]) : 0;
		}
		for (int d = 1; d < count; d++) {
			re[-d] = re[d];
			im[-d] = -im[d];
		}
	}
}

INLINED void fill_block(const struct coupling *coupling, enum coupling_block which,
			struct block block)
{
	bool turned = formula_is_turned(which);
	double per_n = 1.0 / coupling->n, nq = coupling->n * coupling->profiles.q;
	for (int row = 0; row < block.rows; row++) {
		struct strip *strips = (struct strip *)block_row(block, row);
		int end = TILE * (block.lower ? row + 1 : block.columns);
		double first_m = coupling->first_m + TILE * row;
		for (int column = TILE * block_row_start(block, row); column < end; column++) {
			double l = coupling->first_m + column;
			int d = CENTRE + TILE * row - column;
#pragma omp simd
			for (int i = 0; i < TILE; i++) {
				double m = first_m + LANE_INDEX[i];
				double re = formula_field((const double *)coupling->re + d + i,
							  2 * CENTRE, which, m, l, per_n, nq);
				double im = formula_field((const double *)coupling->im + d + i,
							  2 * CENTRE, which, m, l, per_n, nq);
				strips[column].re[i] = turned ? im : re;
				strips[column].im[i] = turned ? -re : im;
			}
		}
		for (int i = 0; i < TILE; i++) {
			strips[TILE * row + i].re[i] += formula_drive(
				&coupling->profiles, which, (int)first_m + i, coupling->n);
		}
	}
}

/* Each case is compiled with its own formula, so that the inner loop has no branch. */
VECTORISED void coupling_fill(const struct coupling *coupling, enum coupling_block which,
			      struct block block)
{
	switch (which) {
	case COUPLING_B_B:
		fill_block(coupling, COUPLING_B_B, block);
		break;
	case COUPLING_SLOPE_B:
		fill_block(coupling, COUPLING_SLOPE_B, block);
		break;
	case COUPLING_X_B:
		fill_block(coupling, COUPLING_X_B, block);
		break;
	case COUPLING_SLOPE_SLOPE:
		fill_block(coupling, COUPLING_SLOPE_SLOPE, block);
		break;
	case COUPLING_X_SLOPE:
		fill_block(coupling, COUPLING_X_SLOPE, block);
		break;
	case COUPLING_X_X:
		fill_block(coupling, COUPLING_X_X, block);
		break;
	}
}

size_t coupling_scratch_bytes(int size)
{
	return 4 * block_bytes((struct block){.rows = size, .columns = size});
}

bool coupling_factor_b(const struct coupling *coupling, const struct kernels *kernels,
		       struct arena *scratch, struct poloidal_field *field)
{
	field->factor = block_take_lower(scratch, coupling->size);
	field->slope = block_take(scratch, coupling->size, coupling->size);
	field->x = block_take(scratch, coupling->size, coupling->size);
	field->factor.band = field->slope.band = field->x.band = coupling->band;
	coupling_fill(coupling, COUPLING_B_B, field->factor);
	coupling_fill(coupling, COUPLING_SLOPE_B, field->slope);
	coupling_fill(coupling, COUPLING_X_B, field->x);
	return kernels->factor(field->factor);
}
