#include "solver/judging/toroidal_field.h"
#include "tests/support/check.h"

#include <stddef.h>

static void each_field_gets_its_ruling(void)
{
	static const struct {
		const char *name;
		struct toroidal_field_facts facts;
		enum toroidal_field_ruling ruling;
	} cases[] = {
		{"a mid-sized machine", {-3.3, 1.0, 0, 0}, TOROIDAL_FIELD_SOUND},
		{"the same in T cm", {-330, 1.0, 0, 0}, TOROIDAL_FIELD_IMPOSSIBLE},
		{"12 T at 1.85 m", {22.6, 1.27, 0, 0}, TOROIDAL_FIELD_SOUND},
		{"a spherical tokamak at 3 T", {1.2, 0.17, 0, 0}, TOROIDAL_FIELD_SOUND},
		{"0.15 T at 0.4 m, in T cm", {6, 0.06, 0, 0}, TOROIDAL_FIELD_IMPOSSIBLE},
		{"half as much again", {-4.95, 1.0, 2, 3.7}, TOROIDAL_FIELD_ABOVE_BOUND},
		{"on the bound", {3.7, 1.0, 2, 3.7}, TOROIDAL_FIELD_SOUND},
		{"too little", {1.9, 1.0, 2, 0}, TOROIDAL_FIELD_BELOW_BOUND},
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		check_case("%s", cases[i].name);
		CHECK(toroidal_field_judge(cases[i].facts) == cases[i].ruling);
	}
}

int main(void)
{
	RUN(each_field_gets_its_ruling);
	return check_finish();
}
