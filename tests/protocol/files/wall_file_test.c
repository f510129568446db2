#include "protocol/files/wall_file.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const TRIANGLES[] = {
	"1 -1.5\n2.5 0\n1.25 1.5\n",
	"1,-1.5\n2.5,0\n1.25,1.5",
	"  1 ,\t-1.5,\n2.5, 0,\n1.25, +1.5,\n,,\n",
	"1\t\t-1.5\r2.5\t0\r1.25\t1.5\r",
	"\xef\xbb\xbfR;Z\r\n1;-1,5\r\n2,5;0\r\n1,25;1,5\r\n",
	"1 -1,5\n2,5 0\n1,25\t1,5\n",
	"\"R\",\"Z\"\n\"1\",\"-1,5\"\n\"2,5\",\"0\"\n\"1,25\",\"1,5\"\n",
	"First wall of shot 145419\n\n3\n1 -1.5 ! floor\n# outboard\n2.5 0 // port\n1.25 1.5\n",
	"% Z is up and R is out\n1 -1.5;\n2.5 0;\n1.25 1.5;\n",
	" 0.1D+01-0.15D+01\n 2.5E+00 0.0E+00\n 1.25e0 .15e1\n",
	"1\u00a0\u22121.5\n2.5 0\n1.25 1.5\n",
	"Z,R\n-1.5,1\n0,2.5\n1.5,1.25\n",
	",r_m,z_m,part\n0,1,-1.5,lower floor\n1,2.5,0,\n2,1.25,1.5,roof\n",
	"# R [mm] Z [mm]\n1000 -1500\n2500 0\n1250 1500\n",
	"R (mm);Z (mm)\n1.000,0;-1.500\n2.500;0\n1.250;1.500\n",
	"x,y\ncm,cm\n100,-150\n250,0\n125,150\n",
};

static void each_spelling_gives_the_same_points(void)
{
	const double r_m[] = {1, 2.5, 1.25}, z_m[] = {-1.5, 0, 1.5};
	for (size_t i = 0; i < sizeof TRIANGLES / sizeof *TRIANGLES; i++) {
		struct wall_file file;
		char why[MARGIN_DETAIL_SIZE] = "";
		bool parsed = wall_file_parse(TRIANGLES[i], strlen(TRIANGLES[i]), &file, why);
		check_case("%s: %s", TRIANGLES[i], why);
		CHECK(parsed && file.outline.count == 3);
		for (int j = 0; j < 3; j++) {
			CHECK_NEAR(file.outline.r_m[j], r_m[j], 1e-15);
			CHECK_NEAR(file.outline.z_m[j], z_m[j], 1e-15);
		}
		wall_file_free(&file);
	}
}

static void check_refused(const char *text, size_t size, const char *cause)
{
	struct wall_file file;
	char why[MARGIN_DETAIL_SIZE] = "";
	check_case("%s", cause);
	CHECK(!wall_file_parse(text, size, &file, why) && !file.storage);
	CHECK_CONTAINS(why, cause);
}

static void faults_name_their_line(void)
{
	static const char *const cases[][2] = {
		{"", "no points"},
		{"R Z\n", "no points"},
		{"1 0\n2 0\n1 0\n", "holds 2"},
		{"1 0\r\n2 0\r\n2 one\r\n1 1\r\n", "line 3: Z is \"one\""},
		{"1 O.5\n2 0\n2 1\n1 1\n", "line 1: Z is \"O.5\""},
		{"1.5\n2 0\n2 1\n1 1\n", "line 1: Z is missing"},
		{"1,0\n2,\n2,1\n1,1\n", "line 2: Z is missing"},
		{"1 0\n2 0\nnan 1\n1 1\n", "line 3: R is \"nan\""},
		{"1 0\n2 0\n2 1.5.2\n1 1\n", "line 3: Z is \"1.5.2\""},
		{"R,Z\n#DIV/0!,0\n2,0\n2,1\n1,1\n", "line 2: R is \"#DIV/0!\""},
		{"1,0\n#N/A,#N/A\n2,1\n1,1\n", "line 2: R is \"#N/A\""},
		{"0 1\n-1 2\n1 2\n", "line 2: R is -1"},
		{"1 1 0\n2 2 0\n3 2 1\n", "line 1 has 3 columns"},
		{"R,Z\n1,5,0,5\n2,5,0,5\n2,5,1,5\n", "line 2 has 4 columns"},
		{"R,Z\n1,0\n2,5,0\n2,1\n", "line 3 has more numbers"},
		{"R,Z\nabout 2,0\n2,1\n1,1\n1,0\n", "line 2: R is \"about 2\""},
		{"R mm;Z mm\n1,000;0\n2,000;0\n2,000;1,000\n", "largest R is 0.002 m"},
		{"5\n1 0\n2 0\n2 1\n", "line 1 announces 5 points, but 3 follow"},
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		check_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
	}
	check_refused("\xff\xfeR\0,\0Z\0", 8, "UTF-16");
}

static void limits_hold(void)
{
	static char text[WALL_FILE_BYTES_MAX + 1];
	for (size_t i = 0; i < sizeof text; i++) {
		text[i] = "1 2\n"[i % 4];
	}
	check_refused(text, sizeof text, "larger than 4 MiB");
	check_refused(text, 4 * (size_t)(MARGIN_OUTLINE_MAX + 1), "line 8193");
	struct wall_file file;
	char why[MARGIN_DETAIL_SIZE];
	CHECK(wall_file_parse(text, 4 * (size_t)MARGIN_OUTLINE_MAX, &file, why));
	wall_file_free(&file);
	CHECK(!wall_file_read("tests", &file, why));
	CHECK_CONTAINS(why, "directory");
}

static void damaged_text_gives_finite_points_or_a_cause(void)
{
	static const char noise[] = "0123456789.,;-+eD \t\r\n\"#/[(\xe2\xc2";
	uint64_t seed = 1;
	for (int trial = 0; trial < 5000; trial++) {
		const char *sample = TRIANGLES[trial % (sizeof TRIANGLES / sizeof *TRIANGLES)];
		char *text = strdup(sample), why[MARGIN_DETAIL_SIZE] = "";
		size_t size = strlen(sample);
		for (int i = 0; text && i <= trial % 4; i++) {
			text[(int)random_between(&seed, 0, size)] =
				noise[(int)random_between(&seed, 0, sizeof noise - 1)];
		}
		struct wall_file file = {0};
		bool parsed = text && wall_file_parse(text, size, &file, why);
		free(text);
		CHECK(parsed ? file.outline.count >= 3 : why[0] != '\0');
		for (int i = 0; i < file.outline.count; i++) {
			CHECK(file.outline.r_m[i] >= 0 && isfinite(file.outline.z_m[i]));
		}
		wall_file_free(&file);
	}
}

int main(void)
{
	RUN(each_spelling_gives_the_same_points);
	RUN(faults_name_their_line);
	RUN(limits_hold);
	RUN(damaged_text_gives_finite_points_or_a_cause);
	return check_finish();
}
