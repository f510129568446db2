/* The rules for the core and the edge. */
#include "solver/judging/core_rule.h"
#include "solver/judging/edge_rule.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

#include <math.h>
#include <stddef.h>

enum { SAMPLES = 201 };

/* q = q0 + 3 rho^4 + bend rho^2, which is hollow if the bend is negative. */
static struct q_samples profile(double q0, double bend)
{
	static double rho[SAMPLES], q[SAMPLES];
	for (int i = 0; i < SAMPLES; i++) {
		rho[i] = i / (SAMPLES - 1.0);
		q[i] = q0 + 3 * pow(rho[i], 4) + bend * rho[i] * rho[i];
	}
	return (struct q_samples){SAMPLES, rho, q};
}

static void the_held_zone_reaches_past_q_of_1_and_grows_from_nothing(void)
{
	CHECK_NEAR(core_rule_zone(profile(0.8, 0)).rho, pow(0.24 / 3, 0.25), 0.002);
	CHECK(core_rule_zone(profile(1.07, 1)).rho == 0);
	for (int bend = -1; bend <= 1; bend++) {
		struct core_zone last = {0};
		for (int step = 0; step < 1000; step++) {
			check_case("bend %d, step %d", bend, step);
			struct core_zone zone = core_rule_zone(profile(1.2 - 3e-4 * step, bend));
			CHECK(zone.rho >= last.rho && zone.rho < last.rho + 0.03);
			CHECK(zone.wider_rho >= zone.rho);
			last = zone;
		}
		CHECK(last.strength == 1);
	}
}

static void a_sawtooth_is_bounded_in_size_and_energy(void)
{
	CHECK(core_rule_is_sawtooth((struct core_size){.volume_share = 0.39, .beta_p = 0.37}));
	CHECK(core_rule_is_sawtooth((struct core_size){.volume_share = 0.08, .beta_p = 1.2}));
	CHECK(!core_rule_is_sawtooth((struct core_size){.volume_share = 0.3, .beta_p = 1.5}));
	CHECK(!core_rule_is_sawtooth((struct core_size){.volume_share = 0.9, .beta_p = 0.01}));
	CHECK(!core_rule_is_sawtooth((struct core_size){.volume_share = 0.1, .beta_p = NAN}));
	struct core_zone zone = {.rho = 0.3, .strength = 1};
	const struct core_size small = {0.1, 0.5}, large = {0.3, 1.3};
	CHECK_NEAR(core_rule_doubt(zone, small, (struct held_margins){-0.04, 0.05}), 0.18, 1e-12);
	CHECK(core_rule_doubt(zone, small, (struct held_margins){NAN, 0.05}) == 0);
	CHECK(core_rule_is_sawtooth(large));
	CHECK(core_rule_doubt(zone, large, (struct held_margins){0.8, 0.8}) >= 0.8);
}

static void q_is_flat_only_near_the_axis(void)
{
	CHECK_NEAR(core_rule_flat_zone(profile(1.5, 0), 1.5, 0.1), pow(0.012 / 3, 0.25), 0.01);
	CHECK(core_rule_flat_zone(profile(1.5, 0), 2, 0.64) == 0);
}

static struct edge_facts edge(double q, double saddle_psi_n, double current_ratio)
{
	return (struct edge_facts){.n = 1,
				   .saddle_psi_n = saddle_psi_n,
				   .q_cut = q,
				   .q_layer = q - 0.6,
				   .current_ratio = current_ratio};
}

static void the_edge_is_cut_and_relieved_as_tabled(void)
{
	const struct {
		struct edge_facts facts;
		double q, relief;
		bool shielded;
	} rows[] = {
		{edge(4.2, 1, 0.1), 4.2, 0, false}, /* DCON's cut: nothing is added */
		{edge(4.6, 1, 0.1), 4.6, pow(0.5, 1.5) / 0.4, true},
		{edge(4.999, 1, 0.1), 4.996, pow(0.995, 1.5) / 0.004, true},
		{edge(3.6, INFINITY, 0.3), 3.6, 1 / 0.4 - 1 / 0.8, false},
		{edge(3.95, INFINITY, 0.3), 3.7, 1 / 0.3 - 1 / 0.8, true},
		{edge(4.1, INFINITY, 0.3), 3.8, 1 / 0.2 - 1 / 0.8, true},
		{edge(1.95, INFINITY, 0.3), 1.95, 0, false}, /* the 2/1 kink stays */
		{edge(2.01, INFINITY, 0.3), 2.01, 0, false},
		{edge(3.95, INFINITY, 1), 3.95, 0, false}, /* and so does that of a flat current */
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("row %zu", i);
		struct edge_cut cut = edge_rule_cut(rows[i].facts);
		CHECK_NEAR(cut.q, rows[i].q, 1e-12);
		CHECK_NEAR(cut.relief, rows[i].relief, 1e-9);
		CHECK((cut.shielding > 0) == rows[i].shielded);
	}
	CHECK(edge_rule_psi_n(INFINITY) == 0.99 && edge_rule_usual_q(70, 28) == 28);
	CHECK_NEAR(edge_rule_psi_n(1), 0.995, 1e-15);
}

/* The cut moves little by little, and passes a surface only once that is wholly shielded. */
static void the_cut_never_jumps(void)
{
	uint64_t seed = 5;
	for (int trial = 0; trial < 100; trial++) {
		struct edge_facts facts = edge(2.2, random_between(&seed, 0.999, 1.04),
					       random_between(&seed, 0, 0.79));
		facts.n = 1 + trial % 3;
		double layer = random_between(&seed, 0.1, 1);
		struct edge_cut last = {0};
		for (int step = 0; step < 4000; step++) {
			check_case("trial %d, step %d", trial, step);
			facts.q_cut += 5e-4;
			facts.q_layer = facts.q_cut - layer;
			struct edge_cut cut = edge_rule_cut(facts);
			CHECK(cut.q <= facts.q_cut + 1e-12 && cut.q >= facts.q_layer);
			CHECK(step == 0 || facts.n * fabs(cut.q - last.q) < 0.02);
			CHECK(step == 0 || cut.m == last.m || last.shielding > 10);
			last = cut;
		}
	}
}

static void a_layer_mode_hides_no_other(void)
{
	struct edge_mode mode = {
		.q_cut = 4, .current_ratio = 0.2, .layer_share = 0.9, .next_margin = 1};
	struct edge_mode global = mode, hiding = mode, low_q = mode, broad = mode;
	global.layer_share = 0.3;
	hiding.next_margin = 0.05;
	low_q.q_cut = 1.95;
	broad.current_ratio = 1;
	CHECK(edge_rule_is_layer_mode(mode));
	CHECK(!edge_rule_is_layer_mode(global) && !edge_rule_is_layer_mode(hiding));
	CHECK(!edge_rule_is_layer_mode(low_q) && !edge_rule_is_layer_mode(broad));
}

int main(void)
{
	RUN(the_held_zone_reaches_past_q_of_1_and_grows_from_nothing);
	RUN(a_sawtooth_is_bounded_in_size_and_energy);
	RUN(q_is_flat_only_near_the_axis);
	RUN(the_edge_is_cut_and_relieved_as_tabled);
	RUN(the_cut_never_jumps);
	RUN(a_layer_mode_hides_no_other);
	return check_finish();
}
