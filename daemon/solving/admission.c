#include "daemon/solving/admission.h"

#include "daemon/system/times.h"
#include "protocol/codec/packed.h"
#include "protocol/codec/text.h"
#include "protocol/settings/settings_table.h"

#include <inttypes.h>

/* Clocks that NTP keeps in step agree far better than this. */
static const int64_t CLOCK_TOLERANCE_NS = 100 * MILLISECOND;

/* One or two are stragglers. More means that the plasma is not being watched. */
enum { REFUSALS_FOR_FAULT = 3 };

static const char *name_of(const struct arrival *arrival)
{
	return *arrival->label.source ? arrival->label.source : "a producer";
}

/* A stamp from the future would hide a wait of that length, so such a producer counts as having no
 * clock. A backlog proves nothing in its favour: the wait makes its stamps look right. */
static void check_clock(struct admission *admission, struct producer *producer, int64_t lead_ns,
			bool in_backlog, const struct arrival *arrival)
{
	if (lead_ns > CLOCK_TOLERANCE_NS) {
		producer->clock_ahead = true;
		faults_raise(
			admission->faults, FAULT_CLOCK_AHEAD,
			"the clock of %s is %.1f s ahead of the daemon's, so its sent_unix_ns is "
			"ignored; both must keep UTC, which TAI leads by 37 s",
			name_of(arrival), (double)lead_ns / SECOND);
	} else if (producer->clock_ahead && !in_backlog) {
		producer->clock_ahead = false;
		faults_clear(admission->faults, FAULT_CLOCK_AHEAD);
	}
}

static void find_age(struct admission *admission, struct producer *producer, int64_t sent_unix_ns,
		     struct arrival *arrival)
{
	arrival->age_ns = holdups_wait_ns(&admission->holdups, arrival->mono_ns);
	if (sent_unix_ns <= 0) {
		return;
	}
	int64_t lead_ns = sent_unix_ns - arrival->unix_ns;
	check_clock(admission, producer, lead_ns, arrival->age_ns > 0, arrival);
	if (!producer->clock_ahead) {
		arrival->sent_unix_ns = sent_unix_ns;
		arrival->age_ns = greater_ns(-lead_ns, 0);
	}
}

static void explain_age(const struct arrival *arrival, char why[MARGIN_DETAIL_SIZE])
{
	if (arrival->sent_unix_ns) {
		text_fail(why,
			  "the snapshot was %.0f ms old when it was read, or the clocks differ",
			  ms_of_ns(arrival->age_ns));
	} else {
		text_fail(why,
			  "the snapshot may be %.0f ms old: it has no usable sent_unix_ns, and the "
			  "daemon was held up or away for that long",
			  ms_of_ns(arrival->age_ns));
	}
}

enum admission_outcome admission_decide(struct admission *admission,
					const struct snapshot_message *snapshot,
					struct arrival *arrival, int64_t life_ns,
					char why[MARGIN_DETAIL_SIZE])
{
	struct producer *producer = producers_find(&admission->producers, &arrival->peer);
	find_age(admission, producer, snapshot->sent_unix_ns, arrival);
	if (!producers_accept(&admission->producers, producer, arrival, life_ns, why)) {
		if (producer->refused_in_a_row >= REFUSALS_FOR_FAULT) {
			faults_raise(admission->faults, FAULT_OUT_OF_ORDER,
				     "%" PRId64
				     " snapshots in a row from %s were skipped; the last: %s",
				     producer->refused_in_a_row, name_of(arrival), why);
		}
		return ADMISSION_SKIP;
	}
	if (arrival->age_ns >= life_ns) {
		explain_age(arrival, why);
		return ADMISSION_TOO_OLD;
	}
	return ADMISSION_SOLVE;
}

bool admission_allows_replay(const struct admission *admission,
			     const struct snapshot_message *snapshot, int64_t now_mono_ns,
			     char why[MARGIN_DETAIL_SIZE])
{
	if (snapshot->label.replayed && !snapshot->force &&
	    producers_any_live(&admission->producers, now_mono_ns)) {
		return text_fail(why, WIRE_REPLAY_GAVE_WAY);
	}
	return true;
}

static const struct setting *setting_of(struct token key)
{
	char name[STATUS_NAME_SIZE];
	if (key.type != TOKEN_TEXT) {
		return NULL;
	}
	text_clean(name, sizeof name, key.span.bytes, key.span.size);
	return setting_named(name);
}

void admission_note_settings(struct wire_span frame, struct arrival *arrival)
{
	char *sentence = arrival->unused_settings;
	size_t used = 0, size = sizeof arrival->unused_settings;
	struct cursor cursor = packed_cursor(frame);
	for (int64_t pairs = packed_next(&cursor).integer; pairs && used < size; pairs--) {
		struct token key = packed_next(&cursor);
		packed_skip_inside(&cursor, key);
		struct token value = packed_next(&cursor);
		packed_skip_inside(&cursor, value);
		const struct setting *setting = setting_of(key);
		if (setting && value.type != TOKEN_NIL) {
			const char *before =
				used ? ", "
				     : "the daemon's own settings apply; sent and not used: ";
			used += snprintf(sentence + used, size - used, "%s%s", before,
					 setting->name);
		}
	}
}
