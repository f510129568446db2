/* Decides whether a snapshot that has been read is worth solving: whether it is fresh, in order,
 * and entitled to replace the standing verdict. Raises the producers' faults. Reads no clock. */
#ifndef DAEMON_SOLVING_ADMISSION_H
#define DAEMON_SOLVING_ADMISSION_H

#include "daemon/solving/holdups.h"
#include "daemon/solving/producers.h"
#include "daemon/system/faults.h"

struct admission {
	struct producers producers;
	struct holdups holdups;
	struct faults *faults; /* borrowed */
};

enum admission_outcome { ADMISSION_SKIP, ADMISSION_TOO_OLD, ADMISSION_SOLVE };

/* Sets the arrival's stamp and age. Unless the snapshot is to be solved, says why. */
enum admission_outcome admission_decide(struct admission *admission,
					const struct snapshot_message *snapshot,
					struct arrival *arrival, int64_t life_ns,
					char why[MARGIN_DETAIL_SIZE]);

/* False, saying why, for a replayed snapshot that must give way to a live producer. */
bool admission_allows_replay(const struct admission *admission,
			     const struct snapshot_message *snapshot, int64_t now_mono_ns,
			     char why[MARGIN_DETAIL_SIZE]);

/* Names the keys of a well-formed frame that are settings, which a snapshot cannot choose. */
void admission_note_settings(struct wire_span frame, struct arrival *arrival);

#endif
