#include "daemon/storage/log_writer.h"
#include "protocol/story/telling.h"
#include "solver/support/random.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOT = 7 };

static char why[MARGIN_DETAIL_SIZE];
static struct log_writer writer;
static struct log_reader *reader;
static struct story *story;
static struct verdict_message message;
static const char *folder;
static int64_t sequence;

static void begin_log(void)
{
	story_free(story);
	story = NULL;
	log_reader_close(reader);
	reader = NULL;
	folder = scratch_folder();
	sequence = 0;
	CHECK(log_writer_open(&writer, scratch_path(LOG_FILE_NAME)) && log_writer_begin(&writer));
}

/* '.' ok, 'w' warning, 'A' alarm, 'U' unstable, '?' an alarm for doubt, 'l' late, '_' no plasma.
 * With no cause, as release 0.1.0 logged them. */
static void prepare_row(char letter, double time_s, double ip_ma)
{
	verdict_message_clear(&message);
	message.sequence = message.received_unix_ns = ++sequence;
	message.label.shot = SHOT;
	message.label.time_s = time_s;
	message.alarm = letter == '.'		? ALARM_OK
			: strchr("AU?", letter) ? ALARM_ALARM
						: ALARM_WARNING;
	struct margin_verdict *result = &message.result;
	if (strchr(".wAU", letter)) {
		result->verdict = letter == 'U' ? MARGIN_UNSTABLE : MARGIN_STABLE;
		message.margin = letter == 'U' ? -0.5 : 0.5;
	} else {
		result->reason = letter == '?'	 ? MARGIN_REASON_MARGINAL
				 : letter == 'l' ? MARGIN_REASON_LATE
						 : MARGIN_REASON_NO_PLASMA;
	}
	result->equilibrium.ip_a = letter == '_' ? NAN : -1e6 * ip_ma;
}

static void add_row(char letter, double time_s)
{
	prepare_row(letter, time_s, 1);
	CHECK(log_writer_add_row(&writer, &message));
}

static void read_story(void)
{
	CHECK(log_writer_commit(&writer));
	log_writer_close(&writer);
	CHECK((reader = log_reader_open(folder, why)));
	CHECK((story = story_read(reader, &(struct log_query){.shot = SHOT}, why)));
}

static const char *told(size_t most)
{
	static char text[16384];
	json_t *object = telling_story(story, reader, most, why);
	size_t size = json_dumpb(object, text, sizeof text - 1, 0);
	json_decref(object);
	CHECK(size > 0 && size < sizeof text);
	text[size] = '\0';
	return text;
}

static int index_of(const struct story_mark *mark)
{
	return mark->row.row_id ? (int)mark->row.time_s : -1;
}

static void test_only_what_clears_after_the_ramp_up_is_passed_over(void)
{
	static const struct {
		const char *levels, *current;
		int warning, alarm, raised, passed_over;
	} cases[] = {
		{"_??....wwAU_", "013699999990", 7, 9, 7, 1},
		{"_.U.A.....A_", "012468999990", 10, 10, 10, 2},
		{"??......wA", "9999999999", 8, 9, 8, 1},	  /* joined at the flat top */
		{"_....U.....", "03699999999", 5, 5, 5, 0},	  /* brief, but at the flat top */
		{"U.....", "999999", 0, 0, 0, 0},		  /* there was no ramp-up */
		{"_.AU_", "01340", 2, 2, 2, 0},			  /* lost in the ramp-up */
		{"_.AAAAAAAAAA..", "03699999999963", 2, 2, 2, 0}, /* lasted the flat top */
		{"_...w.wlA_", "0999999990", 4, 8, 6, 0},
		{"_.w...._", "03699990", -1, -1, -1, 0},
		{"___", "000", -1, -1, -1, 0},
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		check_case("%s", cases[i].levels);
		begin_log();
		for (int k = 0; cases[i].levels[k]; k++) {
			prepare_row(cases[i].levels[k], k, cases[i].current[k] - '0');
			CHECK(log_writer_add_row(&writer, &message));
		}
		read_story();
		CHECK(index_of(&story->first_warning) == cases[i].warning);
		CHECK(index_of(&story->first_alarm) == cases[i].alarm);
		CHECK(index_of(&story->warning_before_alarm) == cases[i].raised);
		CHECK(story->ramp_up_alarms == cases[i].passed_over);
	}
}

static void test_gaps_are_told_from_changes_of_rate(void)
{
	static const double times_s[] = {0, 1, 2, 3, 3.1, 3.2, 3.3, 3.8, 3.9, 4, 5, 6, 7, 20};
	begin_log();
	for (size_t i = 0; i < sizeof times_s / sizeof *times_s; i++) {
		add_row(i == 4 || i == 5 ? 'l' : '.', times_s[i]);
	}
	read_story();
	CHECK(story->gap_count == 2 && story_is_timed(story));
	CHECK_CONTAINS(told(99), "no verdict for 0.500 s after 3.300 s");
	CHECK_CONTAINS(told(99), "no verdict for 13.000 s after 7.000 s");
	CHECK_CONTAINS(told(99), "2 verdicts came late, first at 3.100 s");
}

static void test_a_shot_sent_twice_has_no_time_axis(void)
{
	begin_log();
	for (int i = 0; i < 6; i++) {
		add_row('.', i % 3);
	}
	read_story();
	CHECK(!story_is_timed(story));
	CHECK_CONTAINS(told(99), "1 step back in time");
}

static void test_each_sensor_is_named_once_with_its_times(void)
{
	static const char *const lines[] = {"smooth profiles", "left out: a \"1\" (dead)",
					    "left out: a \"1\" (dead), b, c (not a number)",
					    "left out: a \"1\" (dead)", "smooth profiles"};
	begin_log();
	for (int i = 0; i < 5; i++) {
		prepare_row('.', i, 1);
		margin_verdict_assume(&message.result, "%s", lines[i]);
		margin_verdict_assume(&message.result, "a figure that changes: %d", i);
		CHECK(log_writer_add_row(&writer, &message));
	}
	read_story();
	CHECK(story->left_out.count == 2);
	CHECK_CONTAINS(told(99), "a \\\"1\\\" (dead), in 3 fits from 1.000 s to 3.000 s.");
	CHECK_CONTAINS(told(99), "Left out: b, c (not a number), in 1 fit at 2.000 s.");
}

static void test_thinning_keeps_the_worst_of_every_stretch(void)
{
	enum { ROWS = 5 * STORY_MARKS_MAX + 3 };
	static char letters[ROWS];
	uint64_t seed = 3;
	size_t changes = 0;
	begin_log();
	for (int i = 0; i < ROWS; i++) {
		letters[i] = random_between(&seed, 0, 1) < 0.02 ? 'U' : '.';
		changes += i == 0 || letters[i] != letters[i - 1];
		add_row(letters[i], i);
	}
	read_story();
	CHECK(story->stride == 8 && story->mark_count == ROWS / 8 + 1);
	for (int i = 0; i < ROWS; i++) {
		const struct story_mark *mark = &story->marks[i / 8];
		CHECK(index_of(mark) / 8 == i / 8);
		CHECK(letters[i] == '.' || mark->row.verdict == MARGIN_UNSTABLE);
	}
	CHECK(story->change_count == changes);
	char omitted[32];
	snprintf(omitted, sizeof omitted, "\"%zu changes from", changes - 10);
	CHECK_CONTAINS(told(10), omitted);
}

int main(void)
{
	RUN(test_only_what_clears_after_the_ramp_up_is_passed_over);
	RUN(test_gaps_are_told_from_changes_of_rate);
	RUN(test_a_shot_sent_twice_has_no_time_axis);
	RUN(test_each_sensor_is_named_once_with_its_times);
	RUN(test_thinning_keeps_the_worst_of_every_stretch);
	story_free(story);
	log_reader_close(reader);
	return check_finish();
}
