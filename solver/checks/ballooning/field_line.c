#include "solver/checks/ballooning/field_line.h"

#include "solver/support/numeric.h"

/* The line is followed until the shear has twisted it so many times its own width, for the tails to
 * have their asymptotic form. Where shear is too weak for that, its ends are held still instead,
 * which cannot invent an instability. */
static const double TWIST_WANTED = 8, TWIST_LEAST = 3;
enum { TURNS_MIN = 1, TURNS_MAX = 12 }; /* each way, besides the half turn to the inboard side */
enum { INBOARD = LINE_POINTS / 2 };
static const float HELD_STILL = 1e6F;

/* Closest near the outboard midplane, where the weakest angle usually is. */
static const float ANGLES[LINE_TRIALS] = {-2.5F, -1.9F, -1.4F, -1.0F, -0.7F, -0.4F, -0.2F, 0,
					  0.2F,	 0.4F,	0.7F,  1.0F,  1.4F,  1.9F,  2.5F,  3.14F};

/* Far along the line only these averages over a turn matter. */
struct tails {
	int turns;
	bool exist;
	double yielding; /* of 1 / bending_per_s2, for each radian */
	double current;	 /* the same, weighted by the integral of drive_per_s from the ends */
};

INLINED struct tails find_tails(const struct field_line *line)
{
	float yielding = 0, current = 0, integral = 0, untwisted = 0;
	for (int step = 0; step < LINE_POINTS; step++) {
		int k = (INBOARD + step) % LINE_POINTS;
		float share = 1 / line->bending_per_s2[k];
		yielding += share;
		current += share * (integral + line->drive_per_s[k] / 2);
		integral += line->drive_per_s[k];
		untwisted += share * line->bending[k] * share;
	}
	double twist_per_turn = TAU * fabs(line->q_prime) * sqrtf(yielding / untwisted);
	double turns = fmax(TURNS_MIN, fmin(ceil(TWIST_WANTED / twist_per_turn - 0.5), TURNS_MAX));
	return (struct tails){.turns = (int)turns,
			      .exist = (turns + 0.5) * twist_per_turn > TWIST_LEAST,
			      .yielding = yielding / TAU,
			      .current = current / TAU};
}

/* A tail falls as theta^(-1/2 - sqrt(-D_I)). Returns its energy over theta X^2 at its start, or NaN
 * when D_I > 0 and it oscillates. D_I + 1/4 is proportional to the factor. */
INLINED float tail_stiffness(const struct field_line *line, const struct tails *tails,
			     double factor)
{
	double decay = 0.5 + sqrt(0.25 - factor * (line->mercier + 0.25));
	return (float)(line->q_prime * (line->q_prime * decay - factor * tails->current) /
		       tails->yielding);
}

/* X, the force with which the line pulls on it, and the least X so far, in each trial. */
struct shots {
	float x[LINE_TRIALS], pull[LINE_TRIALS], least[LINE_TRIALS];
};

/* Leapfrog steps from point `first` to before `end` of one turn. */
INLINED void advance(const struct field_line *line, const struct line_trials *trials, int turn,
		     int first, int end, struct shots *restrict shots)
{
	float secular[LINE_TRIALS];
	for (int i = 0; i < LINE_TRIALS; i++) {
		secular[i] = (float)line->q_prime * ((float)(TAU * turn) - trials->theta0[i]);
	}
	for (int k = first; k < end; k++) {
#pragma omp simd
		for (int i = 0; i < LINE_TRIALS; i++) {
			float f = trials->factor[i];
			float s = secular[i] + line->shear[k] + (f - 1) * line->shear_per_factor[k];
			float half_step =
				0.5F / (line->bending[k] + line->bending_per_s2[k] * s * s);
			float x = shots->x[i] + half_step * shots->pull[i];
			shots->least[i] = x < shots->least[i] ? x : shots->least[i];
			shots->pull[i] -= f * (line->drive[k] + line->drive_per_s[k] * s) * x;
			shots->x[i] = x + half_step * shots->pull[i];
		}
	}
	/* Only the ratio matters, and where curvature is good both grow without bound. */
	for (int i = 0; i < LINE_TRIALS; i++) {
		float scale = 1 / (fabsf(shots->x[i]) + fabsf(shots->pull[i]));
		shots->x[i] *= scale;
		shots->pull[i] *= scale;
	}
}

/* By Sturm's theorem the energy can be negative if the solution that starts from the left tail has
 * a zero, or would have one in the right tail. */
VECTORISED unsigned field_line_try(const struct field_line *line, const struct line_trials *trials)
{
	struct tails tails = find_tails(line);
	int turns = tails.turns;
	float reach = (float)(TAU * (turns + 0.5)), stiffness[LINE_TRIALS];
	struct shots shots;
	for (int i = 0; i < LINE_TRIALS; i++) {
		stiffness[i] = tail_stiffness(line, &tails, trials->factor[i]);
		shots.x[i] = shots.least[i] = 1;
		shots.pull[i] =
			tails.exist ? stiffness[i] * (reach + trials->theta0[i]) : HELD_STILL;
	}
	for (int turn = -turns - 1; turn <= turns; turn++) {
		advance(line, trials, turn, turn < -turns ? INBOARD : 0,
			turn == turns ? INBOARD : LINE_POINTS, &shots);
	}
	unsigned unstable = 0;
	for (int i = 0; i < LINE_TRIALS; i++) {
		float tail = tails.exist ? stiffness[i] * (reach - trials->theta0[i]) : HELD_STILL;
		bool stable = !isnan(stiffness[i]) && shots.least[i] > 0 && shots.x[i] > 0 &&
			      shots.pull[i] + tail * shots.x[i] > 0;
		unstable |= (unsigned)!stable << i;
	}
	return unstable;
}

bool field_line_is_unstable(const struct field_line *line, double factor)
{
	struct line_trials trials;
	for (int i = 0; i < LINE_TRIALS; i++) {
		trials.theta0[i] = ANGLES[i];
		trials.factor[i] = (float)factor;
	}
	return field_line_try(line, &trials) != 0;
}
