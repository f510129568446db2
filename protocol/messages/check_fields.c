#include "protocol/messages/check_fields.h"

#define VERTICAL(member) FIELD(struct margin_vertical, #member, member, REAL)
static const struct field vertical_list[] = {
	{VERTICAL(growth_rate_per_s)},
	{VERTICAL(growth_rate_shorted_per_s)},
	{VERTICAL(margin)},
};
const struct fields vertical_fields = {FIELDS(vertical_list)};

#define TEARING(member, kind) FIELD(struct margin_tearing, #member, member, kind)
static const struct field tearing_list[] = {
	{TEARING(n, INTEGER)},
	{TEARING(m, INTEGER)},
	{TEARING(psi_n, REAL)},
	{TEARING(delta_prime, REAL)},
	{TEARING(delta_prime_error, REAL)},
	{TEARING(d_r, REAL)},
};
const struct fields tearing_fields = {FIELDS(tearing_list)};

static const struct field range_list[] = {
	{FIELD(struct margin_range, "from", from, REAL)},
	{FIELD(struct margin_range, "to", to, REAL)},
};
static const struct fields range_fields = {FIELDS(range_list)};

#define BALLOONING(member, kind) FIELD(struct margin_ballooning, #member, member, kind)
static const struct field ballooning_list[] = {
	{BALLOONING(unstable, TUPLES), .inner = &range_fields,
	 FIELD_COUNTED(struct margin_ballooning, unstable, unstable_count)},
	{BALLOONING(pressure_factor, REAL)},
	{BALLOONING(psi_n, REAL)},
	{BALLOONING(core_unstable, BOOL)},
};
const struct fields ballooning_fields = {FIELDS(ballooning_list)};

#define STATUS(member, kind) FIELD(struct margin_check_status, #member, member, kind)
static const struct field status_list[] = {
	{STATUS(state, NAME), .names = &check_state_names},
	{STATUS(why, TEXT)},
	{STATUS(time_s, REAL)},
};
static const struct fields one_status_fields = {FIELDS(status_list)};

#define CHECK(name, check) \
	.key = (name), .type = FIELD_GROUP, .inner = &one_status_fields, \
	.offset = MARGIN_CHECK_##check * sizeof(struct margin_check_status)
static const struct field check_list[] = {
	{CHECK("ballooning", BALLOONING)}, {CHECK("vertical", VERTICAL)},
	{CHECK("wall_mode", WALL_MODE)},   {CHECK("tearing", TEARING)},
	{CHECK("higher_n", HIGHER_N)},
};
_Static_assert(sizeof check_list / sizeof *check_list == MARGIN_CHECKS, "each check has a key");
const struct fields check_status_fields = {FIELDS(check_list)};
