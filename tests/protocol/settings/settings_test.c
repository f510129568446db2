#include "protocol/files/keys.h"
#include "protocol/settings/settings.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"

#include <string.h>

static char why[MARGIN_DETAIL_SIZE];
static struct settings settings;

static bool read_text(const char *text)
{
	settings_default(&settings);
	return settings_read_file(&settings, scratch_write("a.conf", text, strlen(text)), why);
}

static void defaults_are_the_documented_ones_and_read_back(void)
{
	static struct status_pairs pairs;
	settings_default(&settings);
	CHECK(settings.deadline_ms == 500 && settings.solver.n_count == 3 && !settings.http_port);
	CHECK(settings.solver.wall.kind == MARGIN_WALL_NONE && settings.retention_days == 0);
	settings_describe(&settings, &pairs);
	for (int i = 0; i < pairs.count; i++) {
		check_case("%s", pairs.pairs[i].name);
		CHECK(settings_set(&settings, pairs.pairs[i].name, pairs.pairs[i].value, why));
	}
}

static void file_as_people_type_it(void)
{
	CHECK(read_text("\xef\xbb\xbf# title\r\n[solver]\r\n  N = 3, 1 5-6 # why\r\n"
			"\tDeadline_MS: 2e1\r\n wall = \"Conformal:0.3\"\r\n; note\r\n"
			"lock-memory = True\r\nmachine = a#b.json\r\nsawtooth=tolerate"));
	const struct margin_options *solver = &settings.solver;
	CHECK(solver->n_count == 4 && solver->n[0] == 3 && solver->n[1] == 1 && solver->n[3] == 6);
	CHECK(settings.deadline_ms == 20 && settings.lock_memory && solver->tolerate_sawtooth);
	CHECK(solver->wall.kind == MARGIN_WALL_CONFORMAL && solver->wall.gap == 0.3);
	CHECK(strcmp(settings.machine, "a#b.json") == 0);

	CHECK(read_text("# note\rn =\xc2\xa0 4\r") && solver->n[0] == 4);

	CHECK(read_text("checks = Ballooning, vertical"));
	CHECK(solver->checks_off == 1U << MARGIN_CHECK_TEARING);

	char line[SETTINGS_PATH_SIZE + 16];
	snprintf(line, sizeof line, "machine = %01000d\n", 1);
	CHECK(read_text(line) && strlen(settings.machine) == 1000);
}

static void mistakes_are_named_by_line_and_key(void)
{
	static const char *const cases[][2] = {
		{"\r\nn = 0", "a.conf:2: n: n = 0 is not supported"},
		{"n = 1,x", ":1: n: expected"},
		{"n = 3-1", ":1: n: expected"},
		{"n =", ":1: n: expected"},
		{"n = 1-30", "at most 24"},
		{"dedline-ms = 1", ":1: dedline-ms: no such setting"},
		{"deadline-ms = 0,5", "deadline-ms: expected a number"},
		{"deadline-ms = nan", "deadline-ms: expected a number"},
		{"order = 2.5", "auto or a whole number from 1 to"},
		{"order = 2\norder = 3", ":2: order: already set on line 1"},
		{"wall = conformal:-1", "gap above 0"},
		{"checks = tearing,kink", "some of vertical, tearing and ballooning"},
		{"backend = abacus", "cpu, cuda or mpi"},
		{"submit-tcp = localhost:1", "numeric address"},
		{"cpus = all", "cpus: expected"},
		{"\n\nn 1", ":3: expected key = value"},
		{"\x1b[2J = 1", "?[2J: no such setting"},
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		check_case("case %zu", i);
		CHECK(!read_text(cases[i][0]));
		CHECK_CONTAINS(why, cases[i][1]);
	}
	CHECK(!settings_read_file(&settings, scratch_write("wide", "\xff\xfen\0=\0\x31\0\n\0", 10),
				  why));
	CHECK_CONTAINS(why, "UTF-8");
	CHECK(!settings_read_file(&settings, "tests", why));
}

static void only_loopback_counts_as_loopback(void)
{
	CHECK(settings_address_reach("127.0.0.1:5701") == ADDRESS_LOOPBACK);
	CHECK(settings_address_reach("[::1]:5701") == ADDRESS_LOOPBACK);
	CHECK(settings_address_reach("0.0.0.0:5701") == ADDRESS_NETWORK);
	CHECK(settings_address_reach("[::]:5701") == ADDRESS_NETWORK);
	static const char *const invalid[] = {"127.0.0.1",
					      "127.0.0.1.example:1",
					      "*:1",
					      "127.0.0.1:70000",
					      "127.0.0.1:1;0.0.0.0:2",
					      "[::1:1",
					      ""};
	for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++) {
		CHECK(settings_address_reach(invalid[i]) == ADDRESS_INVALID);
	}
}

static void keys_read_back_and_are_never_replaced(void)
{
	static struct key_list list;
	struct key_pair made, other;
	CHECK(keys_generate(scratch_path("me"), false, &made, why));
	CHECK(!keys_generate(scratch_path("me"), false, &other, why));
	CHECK(keys_read_secret(scratch_path("me.key"), &other, why));
	CHECK(memcmp(&made, &other, sizeof made) == 0);

	char text[256];
	int size = snprintf(text, sizeof text, "#%s revoked\n\n%s\n", made.public_key,
			    made.public_key);
	CHECK(keys_read_list(scratch_write("list", text, size), &list, why) && list.count == 1);
	CHECK(!keys_read_list(scratch_write("list", text, size - 2), &list, why));
	CHECK_CONTAINS(why, "list:3: not a key");
}

int main(void)
{
	scratch_folder();
	RUN(defaults_are_the_documented_ones_and_read_back);
	RUN(file_as_people_type_it);
	RUN(mistakes_are_named_by_line_and_key);
	RUN(only_loopback_counts_as_loopback);
	RUN(keys_read_back_and_are_never_replaced);
	return check_finish();
}
