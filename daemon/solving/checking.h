/* When each check runs. The quick ones follow every solve. The slow ones do so only for a snapshot
 * that comes alone; in a stream they run in a spare process, and later verdicts repeat their
 * figures.
 */
#ifndef DAEMON_SOLVING_CHECKING_H
#define DAEMON_SOLVING_CHECKING_H

#include "daemon/system/spare_process.h"
#include "protocol/snapshot_message.h"
#include "solver/machine.h"

/* Used by the solving thread alone. */
struct checking;

/* What the spare process does. */
void checking_work(struct spare_job *job);

/* Borrows them all. The machine may be NULL. */
struct checking *checking_create(struct margin_solver *solver, const struct margin_machine *machine,
				 struct spare_process *spare, const struct spare_options *options,
				 char why[MARGIN_DETAIL_SIZE]);
void checking_destroy(struct checking *checking);

/* The snapshot that the solver solved last. */
struct solved {
	const struct margin_snapshot *snapshot; /* NULL when there was none to solve */
	const struct snapshot_label *label;
	int64_t started_mono_ns, deadline_mono_ns;
	const atomic_bool *next_waits; /* stops the slow checks */
};

/* Gives the verdict that is sent if the checks are not done in time. */
void checking_mark_late(struct checking *checking, const struct solved *solved,
			struct margin_verdict *verdict);

void checking_run(struct checking *checking, const struct solved *solved,
		  struct margin_verdict *verdict);

#endif
