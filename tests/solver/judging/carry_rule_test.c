/* When an earlier slice's push may stand for this one's. */
#include "solver/judging/carry_rule.h"
#include "tests/support/check.h"

#include <math.h>

static const struct push_origin THEN = {4, 2, 1, 1, {1}, {0.8}};

static void a_push_is_carried_only_while_it_ends_where_it_did(void)
{
	static const struct {
		const char *name;
		struct push_change change;
		bool carried;
	} rows[] = {
		{"noise", {3, 0.5, 1.1}, true},
		{"stops short", {3, -2, 1}, true},
		{"goes further", {3, 1, 1}, false},
		{"longer, and further", {3, 0.5, 1.3}, false},
		{"another plasma", {3, -4, 1}, false},
		{"the MSE came", {3, 0, 0.5}, false},
		{"old", {40, 0, 1}, false},
		{"never made", {0, 0, INFINITY}, false},
	};
	for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
		check_case("%s", rows[k].name);
		CHECK(carry_rule_applies(&THEN, &THEN, rows[k].change) == rows[k].carried);
	}
}

static void and_only_to_a_like_plasma(void)
{
	static const struct {
		const char *name;
		struct push_origin now;
		bool carried;
	} rows[] = {
		{"noise", {4.05, 2.1, 1.03, 1, {1}, {0.7}}, true},
		{"q95", {3.5, 2, 1, 1, {1}, {0.8}}, false},
		{"beta", {4, 2.5, 1, 1, {1}, {0.8}}, false},
		{"li", {4, 2, 0.8, 1, {1}, {0.8}}, false},
		{"margin", {4, 2, 1, 1, {1}, {0.5}}, false},
		{"no margin", {4, 2, 1, 1, {1}, {NAN}}, false},
		{"another n", {4, 2, 1, 1, {2}, {0.8}}, false},
		{"one more n", {4, 2, 1, 2, {1, 2}, {0.8, 0.8}}, false},
	};
	for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
		check_case("%s", rows[k].name);
		struct push_change none = {.age = 1, .growth = 1};
		CHECK(carry_rule_applies(&THEN, &rows[k].now, none) == rows[k].carried);
	}
}

static void past_every_limit_only_the_rise_matters(void)
{
	struct push_origin then = {4, 2, 1, 2, {1, 2}, {-1.5, -3}};
	struct push_origin now = {4, 2, 1, 2, {1, 2}, {-6, NAN}};
	struct push_change further = {.age = 1, .outward_sigmas = 1.5, .growth = 1};
	CHECK(carry_rule_applies(&then, &now, further));
	then.margins[0] = now.margins[0] = 0.1;
	CHECK(!carry_rule_applies(&then, &now, further));
}

int main(void)
{
	RUN(a_push_is_carried_only_while_it_ends_where_it_did);
	RUN(and_only_to_a_like_plasma);
	RUN(past_every_limit_only_the_rise_matters);
	return check_finish();
}
