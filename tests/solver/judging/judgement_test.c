/* The rules that turn solutions and doubts into a verdict. */
#include "solver/judging/balance_rule.h"
#include "solver/judging/ruling.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

#include <math.h>

static struct estimate at(double margin)
{
	return (struct estimate){.definite = margin > 0,
				 .margin = margin,
				 .lambda = isnan(margin) ? -5 : 2 * margin};
}

static struct judgement judge(double fine, double coarse, struct doubts doubts)
{
	return judgement_of_refined((struct refinement){.fine = at(fine), .coarse = at(coarse)},
				    doubts);
}

static void two_solutions_and_their_doubts_give_these_verdicts(void)
{
	const struct doubts none = {0};
	const struct {
		double fine, coarse;
		struct doubts doubts;
		enum margin_outcome verdict;
		enum margin_reason reason;
		bool settled;
	} rows[] = {
		{0.5, 0.504, none, MARGIN_STABLE, MARGIN_REASON_NONE, true},
		{0.5, 0.55, none, MARGIN_STABLE, MARGIN_REASON_NONE, false},
		{0.5, 0.7, none, MARGIN_UNKNOWN, MARGIN_REASON_UNRESOLVED, false},
		{0.001, 0.0015, none, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL, true},
		{0.01, 0.03, none, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL, false},
		{-0.3, -0.296, none, MARGIN_UNSTABLE, MARGIN_REASON_NONE, true},
		{NAN, NAN, none, MARGIN_UNSTABLE, MARGIN_REASON_NONE, true},
		{NAN, -2, none, MARGIN_UNSTABLE, MARGIN_REASON_NONE, true},
		{-5, -4.5, none, MARGIN_UNSTABLE, MARGIN_REASON_NONE, true},
		{-5, -2, none, MARGIN_UNSTABLE, MARGIN_REASON_NONE, false},
		{0.5, 0.7, {.of_balance = 1}, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL, true},
		{0.5, 0.7, {.of_balance = 0.6}, MARGIN_UNKNOWN, MARGIN_REASON_UNRESOLVED, false},
		{NAN, 0.5, none, MARGIN_UNKNOWN, MARGIN_REASON_UNRESOLVED, false},
		{0.2, NAN, none, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL, false},
		{0.2, 0.204, {.of_holding = 0.25}, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL, true},
		{0.05, 0.05, {.share = 0.05}, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL, true},
		{-0.2, -0.2, {.of_holding = 0.25}, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL, true},
		{-0.2,
		 -0.2,
		 {.of_balance = 3, .balance_lowers = true},
		 MARGIN_UNSTABLE,
		 MARGIN_REASON_NONE,
		 true},
		{0.2,
		 0.2,
		 {.of_balance = 3, .balance_lowers = true},
		 MARGIN_UNKNOWN,
		 MARGIN_REASON_MARGINAL,
		 true},
		{1, 1, {.may_be_internal = true}, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL, true},
		{NAN, NAN, {.may_be_stable = true}, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL, true},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("row %zu", i);
		struct judgement got = judge(rows[i].fine, rows[i].coarse, rows[i].doubts);
		CHECK(got.verdict == rows[i].verdict && got.reason == rows[i].reason);
		CHECK(got.settled == rows[i].settled);
	}
	CHECK_NEAR(judge(0.5, 0.504, (struct doubts){0}).margin_error, 0.005 + 0.0045, 1e-12);
}

static void a_given_resolution_is_stable_only_if_the_chosen_one_is(void)
{
	const struct doubts none = {0};
	struct given_resolution pair = {at(0.3), at(0.29), judge(0.29, 0.29, none)};
	CHECK(judgement_of_given(pair, none).verdict == MARGIN_STABLE);
	pair.of_chosen = judgement_contradicted(pair.of_chosen);
	struct judgement got = judgement_of_given(pair, none);
	CHECK(got.verdict == MARGIN_UNKNOWN && got.reason == MARGIN_REASON_UNRESOLVED);
}

static struct ruling rule(double margin, struct mode_facts facts, struct interchange interchange)
{
	struct margin_mode figures = margin_mode_blank(2);
	figures.margin = margin;
	figures.margin_error = facts.judgement.margin_error;
	figures.q_edge = 3.1;
	facts.definite = margin > 0;
	struct ruling ruling = ruling_make(figures, &facts);
	if (interchange.m) {
		ruling_heed_interchange(&ruling, &facts, interchange);
	}
	return ruling;
}

static void what_no_matrix_shows_names_or_overrules_it(void)
{
	const struct interchange none = {0}, on_q1 = {2, 0.3, 0}, outside = {3, 0.6, 0};
	const struct mode_facts held = {.held_rho = 0.4, .core_can_sawtooth = true};
	const struct mode_facts reported = {.has_sawtooth = true, .core_can_sawtooth = true};
	const struct {
		double margin;
		struct mode_facts facts;
		struct interchange interchange;
		enum margin_outcome verdict;
		enum margin_kind kind;
	} rows[] = {
		{0.8, {0}, none, MARGIN_STABLE, MARGIN_KIND_NONE},
		{-0.3, {0}, none, MARGIN_UNSTABLE, MARGIN_KIND_EXTERNAL},
		{NAN, {0}, none, MARGIN_UNSTABLE, MARGIN_KIND_INTERNAL},
		{NAN, reported, none, MARGIN_UNSTABLE, MARGIN_KIND_SAWTOOTH},
		{NAN, reported, outside, MARGIN_UNSTABLE, MARGIN_KIND_INTERNAL},
		{NAN, {.flat = {3, 0.2}}, none, MARGIN_UNKNOWN, MARGIN_KIND_NONE},
		{0.8, held, on_q1, MARGIN_STABLE, MARGIN_KIND_SAWTOOTH},
		{0.8, held, outside, MARGIN_UNSTABLE, MARGIN_KIND_INTERNAL},
		{0.8, {.core_can_sawtooth = true}, on_q1, MARGIN_UNSTABLE, MARGIN_KIND_SAWTOOTH},
		{0.8, {0}, on_q1, MARGIN_UNSTABLE, MARGIN_KIND_INTERNAL},
		{0.8, {0}, {3, 0.1, 0.2}, MARGIN_UNKNOWN, MARGIN_KIND_NONE},
		{0.8, {.layer_mode = true}, none, MARGIN_STABLE, MARGIN_KIND_NONE},
		{0.1, {.layer_mode = true}, none, MARGIN_STABLE, MARGIN_KIND_EDGE},
		{-0.3, {.layer_mode = true}, none, MARGIN_UNSTABLE, MARGIN_KIND_EDGE},
		{-0.3, {.layer_mode = true}, outside, MARGIN_UNSTABLE, MARGIN_KIND_INTERNAL},
		{0.8, {.relieved_kink = true}, none, MARGIN_STABLE, MARGIN_KIND_EDGE},
		{0.1, {.relieved_kink = true}, none, MARGIN_STABLE, MARGIN_KIND_NONE},
		{-0.3, {.relieved_kink = true}, none, MARGIN_UNSTABLE, MARGIN_KIND_EXTERNAL},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("row %zu", i);
		struct mode_facts facts = rows[i].facts;
		facts.judged = true;
		facts.judgement = judge(rows[i].margin, rows[i].margin, (struct doubts){0});
		struct margin_mode mode = rule(rows[i].margin, facts, rows[i].interchange).mode;
		CHECK(mode.verdict == rows[i].verdict && mode.kind == rows[i].kind);
	}
	CHECK(rule(0.8, (struct mode_facts){.late = true}, none).mode.reason == MARGIN_REASON_LATE);
}

static void the_snapshot_has_the_least_margin_and_the_worst_verdict(void)
{
	static struct margin_verdict verdict;
	margin_verdict_clear(&verdict);
	const struct margin_mode modes[] = {
		{.verdict = MARGIN_STABLE, .margin = 0.3, .margin_error = 0.01},
		{.verdict = MARGIN_STABLE, .margin = 0.4, .margin_error = 0.2},
		{.verdict = MARGIN_UNKNOWN, .margin = NAN, .margin_error = NAN},
		{.verdict = MARGIN_UNSTABLE, .margin = NAN, .margin_error = NAN},
	};
	for (int i = 0; i < 4; i++) {
		ruling_publish(&(struct ruling){.mode = modes[i]}, &verdict);
		CHECK(verdict.verdict == modes[i].verdict);
		if (i == 1) {
			CHECK_NEAR(verdict.margin, 0.3, 1e-15);
			CHECK_NEAR(verdict.margin_error, 0.1, 1e-15);
		}
	}
	CHECK(isnan(verdict.margin));
}

struct situation {
	double fine, coarse, implied;
	bool hurried, contradicted, unjudged;
	struct doubts doubts;
	struct misfit misfit;
	struct flat_core flat;
	struct interchange interchange;
};

static enum margin_outcome outcome_of(struct situation s)
{
	struct readings_compared readings = {s.coarse, s.implied, .has_implied = true};
	struct doubts doubts = balance_rule_doubts(s.doubts, s.misfit, readings);
	struct refinement pair = {.fine = at(s.fine), .coarse = at(s.coarse), .hurried = s.hurried};
	struct mode_facts facts = {.judged = !s.unjudged,
				   .judgement = judgement_of_refined(pair, doubts),
				   .flat = s.flat};
	if (s.contradicted) {
		facts.judgement = judgement_contradicted(facts.judgement);
	}
	return rule(s.fine, facts, s.interchange).mode.verdict;
}

enum { KINDS_OF_DOUBT = 11 };

static void add_doubt(struct situation *s, int kind, double size)
{
	s->doubts.share += kind == 0 ? size : 0;
	s->doubts.of_holding += kind == 1 ? size : 0;
	s->implied = kind == 2 ? NAN : s->implied;
	s->implied += kind == 3 ? copysign(size, s->implied - s->coarse) : 0;
	s->misfit.residual += kind == 4 ? size : 0;
	s->misfit.map_ends_at_boundary |= kind == 5;
	s->hurried |= kind == 6;
	s->contradicted |= kind == 7;
	s->unjudged |= kind == 8;
	s->flat = kind == 9 ? (struct flat_core){3, size} : s->flat;
	s->interchange = kind == 10 ? (struct interchange){3, 0.5, size} : s->interchange;
}

static void added_doubt_never_turns_a_verdict_into_stable(void)
{
	int counts[MARGIN_UNSTABLE + 1] = {0};
	uint64_t seed = 1;
	for (int trial = 0; trial < 20000; trial++) {
		check_case("trial %d", trial);
		struct situation s = {.fine = random_between(&seed, -0.5, 1.8)};
		s.coarse = s.implied = s.fine + 0.08 * random_normal(&seed);
		enum margin_outcome before = outcome_of(s);
		CHECK(before != MARGIN_STABLE || (s.fine > 0 && s.coarse > 0));
		for (int step = 0; step < 4; step++) {
			counts[before]++;
			add_doubt(&s, (int)random_between(&seed, 0, KINDS_OF_DOUBT),
				  random_between(&seed, 0, 0.3));
			enum margin_outcome after = outcome_of(s);
			CHECK(after != MARGIN_STABLE || before == MARGIN_STABLE);
			before = after;
		}
	}
	CHECK(counts[MARGIN_STABLE] > 1000 && counts[MARGIN_UNSTABLE] > 1000);
}

int main(void)
{
	RUN(two_solutions_and_their_doubts_give_these_verdicts);
	RUN(a_given_resolution_is_stable_only_if_the_chosen_one_is);
	RUN(what_no_matrix_shows_names_or_overrules_it);
	RUN(the_snapshot_has_the_least_margin_and_the_worst_verdict);
	RUN(added_doubt_never_turns_a_verdict_into_stable);
	return check_finish();
}
