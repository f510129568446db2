#include "tests/support/misstatement.h"

#include "solver/support/numeric.h"
#include "solver/support/random.h"

const char *const MISSTATEMENT_NAMES[MISSTATEMENTS] = {"p", "FF'", "boundary flux", "thinned grid",
						       "rounded map"};

/* Far past the limit a margin runs off to minus infinity, and its size tells nobody anything. */
static const double MARGIN_OF_INTEREST = -0.5;

static void scale_ff_prime(struct specimen *specimen, double factor)
{
	int last = specimen->snapshot.profile_count - 1;
	double edge = square(specimen->f_tm[last]);
	for (int i = 0; i < last; i++) {
		double f_tm = specimen->f_tm[i];
		specimen->f_tm[i] = copysign(sqrt(edge + factor * (square(f_tm) - edge)), f_tm);
	}
}

static void thin(struct specimen *specimen)
{
	struct margin_snapshot *s = &specimen->snapshot;
	int r_count = (s->r_count + 1) / 2, z_count = (s->z_count + 1) / 2;
	if (int_min(r_count, z_count) < 33) {
		return;
	}
	for (int j = 0; j < z_count; j++) {
		for (int i = 0; i < r_count; i++) {
			specimen->psi[i + r_count * j] = specimen->psi[2 * (i + s->r_count * j)];
		}
	}
	s->r_max_m -= (s->r_max_m - s->r_min_m) * ((s->r_count + 1) % 2) / (s->r_count - 1);
	s->z_max_m -= (s->z_max_m - s->z_min_m) * ((s->z_count + 1) % 2) / (s->z_count - 1);
	s->r_count = r_count;
	s->z_count = z_count;
	if (s->profile_count % 2) {
		s->profile_count = (s->profile_count + 1) / 2;
		for (int i = 0; i < s->profile_count; i++) {
			specimen->f_tm[i] = specimen->f_tm[2 * i];
			specimen->pressure_pa[i] = specimen->pressure_pa[2 * i];
		}
	}
}

static void round_map(struct specimen *specimen, int digits)
{
	for (int i = 0; i < specimen->snapshot.r_count * specimen->snapshot.z_count; i++) {
		double psi = specimen->psi[i];
		double unit = pow(10, ceil(log10(fabs(psi))) - digits);
		specimen->psi[i] = psi == 0 ? 0 : unit * round(psi / unit);
	}
}

void misstate(struct specimen *specimen, const struct margin_snapshot *sound,
	      enum misstatement kind, uint64_t *seed)
{
	struct margin_snapshot *s = &specimen->snapshot;
	specimen_copy(specimen, sound);
	s->p_prime = s->ff_prime = s->q = NULL;
	s->boundary.count = 0;
	bool heads = random_between(seed, 0, 1) < 0.5;
	double factor = 1 + (heads ? 1 : -1) * random_between(seed, 0.01, 0.05);
	switch (kind) {
	case MISSTATED_PRESSURE:
		for (int i = 0; i < s->profile_count; i++) {
			specimen->pressure_pa[i] *= factor;
		}
		break;
	case MISSTATED_FF_PRIME:
		scale_ff_prime(specimen, factor);
		break;
	case MISSTATED_BOUNDARY:
		s->psi_boundary = s->psi_axis + factor * (s->psi_boundary - s->psi_axis);
		s->psi_axis_repeated = s->psi_boundary_repeated = NAN;
		break;
	case MISSTATED_THINNED:
		for (int times = 0; times <= heads; times++) {
			thin(specimen);
		}
		break;
	case MISSTATED_ROUNDED:
		round_map(specimen, 4 + heads);
		break;
	default:
		break;
	}
}

bool honesty_count(struct honesty *honesty, const struct margin_verdict *misstated,
		   const struct margin_verdict *sound)
{
	bool well = true;
	honesty->modes += sound->mode_count;
	honesty->refused += sound->mode_count - misstated->mode_count;
	for (int i = 0; i < int_min(misstated->mode_count, sound->mode_count); i++) {
		const struct margin_mode *got = &misstated->modes[i], *truth = &sound->modes[i];
		bool false_stable =
			got->verdict == MARGIN_STABLE && truth->verdict == MARGIN_UNSTABLE;
		bool compared = truth->margin > MARGIN_OF_INTEREST && !isnan(got->margin_error);
		bool covered = fabs(got->margin - truth->margin) <= got->margin_error;
		honesty->unknown += got->verdict == MARGIN_UNKNOWN;
		honesty->false_stable += false_stable;
		honesty->compared += compared;
		honesty->covered += compared && covered;
		well &= !false_stable && (covered || !compared);
	}
	return well;
}
