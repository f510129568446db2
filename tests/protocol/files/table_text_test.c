#include "protocol/files/table_text.h"
#include "tests/support/check.h"

#include <math.h>

static void each_cell_has_its_value_and_its_vote(void)
{
	static const struct {
		const char *cell;
		double with_point, with_comma; /* NaN: not a number */
		int vote;
	} cases[] = {
		{"12", 12, 12, 0},
		{"-1.5e3", -1500, NAN, -TABLE_SURE},
		{"0,15D+01", NAN, 1.5, TABLE_SURE},
		{"1,234", 1234, 1.234, 1},
		{"1.234", 1.234, 1234, -1},
		{"0,125", NAN, 0.125, TABLE_SURE},
		{"1234,567", NAN, 1234.567, TABLE_SURE},
		{"1,234,567.5", 1234567.5, NAN, -TABLE_SURE},
		{"\u22121\u202f234,5", NAN, -1234.5, TABLE_SURE},
		{"1'234", 1234, 1234, 0},
		{"1 23", NAN, NAN, 0},
		{"1.5.2", NAN, NAN, 0},
		{"0x10", NAN, NAN, 0},
		{"", NAN, NAN, 0},
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		check_case("\"%s\"", cases[i].cell);
		for (int comma = 0; comma < 2; comma++) {
			double expected = comma ? cases[i].with_comma : cases[i].with_point, value;
			bool is_number = table_number(cases[i].cell, table_mark(comma), &value);
			CHECK(isnan(expected) ? !is_number : is_number && value == expected);
		}
		CHECK(table_mark_vote(cases[i].cell) == cases[i].vote);
	}
}

int main(void)
{
	RUN(each_cell_has_its_value_and_its_vote);
	return check_finish();
}
