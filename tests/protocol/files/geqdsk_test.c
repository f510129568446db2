#include "protocol/geqdsk.h"
#include "tests/support/check.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { R_COUNT = 18, Z_COUNT = 21, BOUNDARY = 9, LIMITER = 4, TEXT_SIZE = 1 << 16 };

/* How a producer prints a file. NULL and 0 stand for the standard form. */
struct style {
	const char *title, *number, *line_end, *counts, *tail;
	int per_line;
	bool one_record; /* arrays do not start on new lines */
};

struct text {
	char bytes[TEXT_SIZE];
	int size, on_line;
	struct style style;
};

static char why[MARGIN_DETAIL_SIZE];
static struct geqdsk file;

static void append(struct text *text, const char *words)
{
	text->size += snprintf(text->bytes + text->size, TEXT_SIZE - text->size, "%s", words);
}

static void end_line(struct text *text)
{
	append(text, text->style.line_end ? text->style.line_end : "\n");
	text->on_line = 0;
}

static void put(struct text *text, const double *values, int count, bool ends_record)
{
	for (int i = 0; i < count; i++) {
		char field[64];
		snprintf(field, sizeof field, text->style.number ? text->style.number : "%16.9E",
			 values[i]);
		append(text, field);
		if (++text->on_line == (text->style.per_line ? text->style.per_line : 5)) {
			end_line(text);
		}
	}
	if (text->on_line > 0 && (ends_record || !text->style.one_record)) {
		end_line(text);
	}
}

static double value_at(int array, int i)
{
	return (i % 3 ? 1 : -1) * (array + 1 + i / 64.0);
}

static struct text *compose(struct style style)
{
	static const double scalars[20] = {2,  4, 2, 1,	  0.5,	2.1,	   0.4,
					   -3, 7, 2, 1e6, -3.5, [17] = 7.5};
	static const double boundary[2 * BOUNDARY] = {3,   0,	2.5, 1, 2,    1.5, 1.5, 1, 1.25,
						      0.5, 1.5, -1,  2, -1.5, 2.5, -1,	3, 0};
	static const double limiter[2 * LIMITER] = {1, -2, 4, -2, 4, 2, 1, 2};
	static struct text text;
	text = (struct text){.style = style};
	append(&text, style.title ? style.title : "  TEST   3  18  21");
	end_line(&text);
	put(&text, scalars, 20, false);
	for (int array = 0; array < 6; array++) {
		double values[R_COUNT * Z_COUNT];
		for (int i = 0; i < R_COUNT * Z_COUNT; i++) {
			values[i] = value_at(array, i);
		}
		put(&text, values, array == 4 ? R_COUNT * Z_COUNT : R_COUNT, array == 5);
	}
	append(&text, style.counts ? style.counts : "    9    4");
	end_line(&text);
	put(&text, boundary, 2 * BOUNDARY, false);
	put(&text, limiter, 2 * LIMITER, true);
	append(&text, style.tail ? style.tail : "");
	return &text;
}

static bool parse(const struct text *text)
{
	geqdsk_free(&file);
	why[0] = '\0';
	return geqdsk_parse(text->bytes, text->size, &file, why);
}

static void check_content(void)
{
	const struct margin_snapshot *read = &file.snapshot;
	CHECK(read->r_count == R_COUNT && read->z_count == Z_COUNT &&
	      read->profile_count == R_COUNT);
	CHECK(read->r_min_m == 1 && read->r_max_m == 3 && read->z_min_m == -1.5);
	CHECK(read->z_max_m == 2.5 && read->axis_r_m == 2.1 && read->axis_z_m == 0.4);
	CHECK(read->psi_axis == -3 && read->psi_boundary == 7 && read->ip_a == 1e6);
	CHECK(read->psi_axis_repeated == -3.5 && read->psi_boundary_repeated == 7.5);
	const double *arrays[] = {read->f_tm,	 read->pressure_pa, read->ff_prime,
				  read->p_prime, read->psi,	    read->q};
	for (int array = 0; array < 6; array++) {
		for (int i = 0; i < (array == 4 ? R_COUNT * Z_COUNT : R_COUNT); i++) {
			CHECK_NEAR(arrays[array][i], value_at(array, i), 1e-14);
		}
	}
	CHECK(read->boundary.count == BOUNDARY && read->limiter.count == LIMITER);
	CHECK(read->boundary.r_m[4] == 1.25 && read->boundary.z_m[4] == 0.5);
	CHECK(read->limiter.r_m[0] == 1 && read->limiter.z_m[3] == 2);
}

static void every_style_reads_alike(void)
{
	static const struct style styles[] = {
		{0},
		{.number = "%+.9e"},
		{.number = "%.10E"}, /* no gap even before a positive number */
		{.number = " %.20E"},
		{.number = "\t%.10g", .per_line = 7},
		{.number = " %.6f", .per_line = 1},
		{.line_end = "\r\n"},
		{.line_end = "\r"},
		{.line_end = "  \n\n"},
		{.one_record = true},
		{.title = "\xef\xbb\xbf"
			  "18 21"},
		{.title = "\nA remark of 30 40 words\nCODE 3 18 21"},
		{.title = "ACCOME 0 18 21 0"},
		{.title = "run 65 65 of 2020-10-18 3 18 21 From CODE"},
		{.title = "3 18 21 resampled from 129 129"},
		{.title = "no space   300180021"},
		{.counts = ""},
		{.counts = "9"},
		{.counts = "    9   96", .tail = "    0 0.66E+00    0\n 0.1E+00 0.2E+00\n"},
		{.counts = "   12    4"},
		{.counts = "    7    4"},
		{.counts = "  900    4"},
		{.counts = "   -1   -1"},
		{.tail = " &OUT1\n ISHOT = 1,\n /\n"},
		{.tail = " 2.0E+00 R0 [M]\n"},
		{.tail = "\x1a"},
	};
	for (size_t i = 0; i < sizeof styles / sizeof *styles; i++) {
		bool parsed = parse(compose(styles[i]));
		check_case("style %zu: %s", i, why);
		CHECK(parsed);
		check_content();
	}
}

/* Overwrites one field of a standard file. Lines and fields count from 1. */
static struct text *with_field(int line, int field, const char *words)
{
	struct text *text = compose((struct style){0});
	char *at = text->bytes;
	while (--line > 0) {
		at = strchr(at, '\n') + 1;
	}
	for (size_t i = 0; words[i]; i++) {
		at[16 * (field - 1) + i] = words[i];
	}
	return text;
}

static void fortran_numbers(void)
{
	static const struct {
		const char *field;
		double value;
	} cases[] = {
		{" 0.125000000D+02", 12.5},	 {"-0.125000000d-01", -0.0125},
		{" 0.12500000E+002", 12.5},	 {" 0.125000000-100", 0.125e-100},
		{"-0.125000000+101", -1.25e100}, {" .1250000000E+02", 12.5},
		{"              12", 12},	 {"       -Infinity", -INFINITY},
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		check_case("%s", cases[i].field);
		CHECK(parse(with_field(22, 3, cases[i].field)));
		CHECK(file.snapshot.psi[2] == cases[i].value);
		CHECK(file.snapshot.psi[3] == value_at(4, 3));
	}
	CHECK(parse(with_field(22, 3, "             NaN****************")));
	CHECK(isnan(file.snapshot.psi[2]) && isnan(file.snapshot.psi[3]));
	CHECK(file.snapshot.psi[4] == value_at(4, 4));
}

static void shot_and_time(void)
{
	static const struct {
		const char *label;
		int64_t shot;
		double time_s;
	} cases[] = {
		{"  EFITD    04/19/2018    #123456  2100ms", 123456, 2.1},
		{"  EFITD    05/03/2021    #123456791.5ms", 123456, 0.7915},
		{"  EFITD    08/02/2006    # 12345    4800", 12345, 4.8},
		{"  EFITD    09/12/2014   1120101001   970ms", 1120101001, 0.97},
		{"  EFITD   11/04   /200811010140  1250ms", 0, 1.25},
		{"  EFITD    08/02/2006    # 12345", 12345, NAN},
		{"LIUQE #12345 t= 1.25  07-May-202", 12345, 1.25},
		{"CODE #12345 17", 12345, NAN},
		{" CHEASE    00/00/00      #000000,00000ms", 0, NAN},
		{"  Fiesta V: 8.10    2018       8      17      13", 0, NAN},
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		char title[80];
		snprintf(title, sizeof title, "%-48s   3  18  21", cases[i].label);
		check_case("%s", title);
		CHECK(parse(compose((struct style){.title = title})));
		CHECK(file.shot == cases[i].shot);
		CHECK(isnan(cases[i].time_s) ? isnan(file.time_s)
					     : fabs(file.time_s - cases[i].time_s) < 1e-12);
	}
}

static void check_refused(const struct text *text, const char *line, const char *field)
{
	CHECK(!parse(text));
	CHECK_CONTAINS(why, line);
	CHECK_CONTAINS(why, field);
}

static void faults_name_line_and_field(void)
{
	check_refused(with_field(11, 2, "      oops"), "line 11:", "value 7 of 18 in the pressure");
	check_refused(with_field(2, 1, " 2,0"), "line 2:", "value 1 of 20 in the header");
	check_refused(compose((struct style){.title = "{\"psi\": ["}), "line 1:", "grid size");
	check_refused(compose((struct style){.title = "x 3 2049 2049"}), "line 1:", "2049 x 2049");
	check_refused(compose((struct style){.title = "x 3 18 22"}), "line 102:", "outline counts");
	check_refused(compose((struct style){.title = "x 3 18 20"}), "line 102:", "too many");
	check_refused(compose((struct style){.title = "\xff\xfex"}), "line 1:", "UTF-16");
	struct text *text = compose((struct style){0});
	text->size = 3000;
	check_refused(text, "line 40:", "ends inside the flux map");
}

/* Outlines are optional, so a cut after q passes, but never with a broken one. */
static void no_cut_file_is_misread(void)
{
	struct text *text = compose((struct style){0});
	int last_q = (int)(strstr(text->bytes, "\n    9    4") - text->bytes);
	while (--text->size >= 0) {
		check_case("%d bytes", text->size);
		if (parse(text)) {
			CHECK(text->size > last_q - 16);
			CHECK(file.snapshot.boundary.count == 0 ||
			      file.snapshot.boundary.count == BOUNDARY);
		} else {
			CHECK(text->size < last_q);
			CHECK_CONTAINS(why, "line ");
		}
	}
}

static void oversize_and_unreadable_files(void)
{
	geqdsk_free(&file);
	CHECK(!geqdsk_read("/dev/zero", &file, why));
	CHECK_CONTAINS(why, "limit of 64 MiB");
	char path[] = "/tmp/geqdsk-XXXXXX";
	int descriptor = mkstemp(path);
	bool refused = ftruncate(descriptor, 1L << 36) == 0 && !geqdsk_read(path, &file, why);
	close(descriptor);
	unlink(path);
	CHECK(refused);
	CHECK_CONTAINS(why, "limit of 64 MiB");
	CHECK(!geqdsk_read("tests", &file, why));
	CHECK_CONTAINS(why, "directory");
}

static void write_and_read(const struct margin_snapshot *snapshot, struct geqdsk *again)
{
	char *bytes = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&bytes, &size);
	bool written = geqdsk_write(stream, snapshot, 1120101001, 0.7915);
	fclose(stream);
	bool parsed = geqdsk_parse(bytes, size, again, why);
	free(bytes);
	CHECK(written && parsed);
}

static void written_files_read_back(void)
{
	CHECK(parse(compose((struct style){0})));
	struct geqdsk first = file;
	write_and_read(&first.snapshot, &file);
	geqdsk_free(&first);
	check_content();
	CHECK(file.shot == 1120101001);
	CHECK_NEAR(file.time_s, 0.7915, 1e-12);
}

static void largest_grid_with_short_profiles(void)
{
	static double psi[MARGIN_GRID_MAX * MARGIN_GRID_MIN], cubes[] = {0, 1, 8, 27, 64};
	struct margin_snapshot snapshot = {.r_count = MARGIN_GRID_MAX,
					   .z_count = MARGIN_GRID_MIN,
					   .r_min_m = 1,
					   .r_max_m = 2,
					   .psi = psi,
					   .profile_count = 5,
					   .f_tm = cubes,
					   .pressure_pa = cubes,
					   .ip_a = NAN};
	geqdsk_free(&file);
	write_and_read(&snapshot, &file);
	CHECK(file.snapshot.profile_count == MARGIN_GRID_MAX && file.snapshot.ip_a == 0);
	CHECK_NEAR(file.snapshot.f_tm[128], 0.125, 1e-9);
	CHECK(file.snapshot.q[7] == 0 && file.snapshot.boundary.count == 0);
}

static void public_files_read(void)
{
	check_needs_shared();
	glob_t found;
	CHECK(glob("../shared/equilibria/public/*.geqdsk", 0, NULL, &found) == 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		check_case("%s", found.gl_pathv[i]);
		geqdsk_free(&file);
		CHECK(geqdsk_read(found.gl_pathv[i], &file, why));
		const struct margin_snapshot *read = &file.snapshot;
		CHECK(read->boundary.count >= 32 || read->ip_a == 0);
		for (int k = 0; k < read->boundary.count; k++) {
			CHECK(read->boundary.r_m[k] > read->r_min_m &&
			      read->boundary.r_m[k] < read->r_max_m);
		}
	}
	globfree(&found);
}

int main(void)
{
	RUN(every_style_reads_alike);
	RUN(fortran_numbers);
	RUN(shot_and_time);
	RUN(faults_name_line_and_field);
	RUN(no_cut_file_is_misread);
	RUN(oversize_and_unreadable_files);
	RUN(written_files_read_back);
	RUN(largest_grid_with_short_profiles);
	RUN(public_files_read);
	geqdsk_free(&file);
	return check_finish();
}
