/* When each check runs. The quick ones follow every solve. The slow ones do so only for a snapshot
 * that comes alone; in a stream they run in a spare process, and later verdicts repeat their
 * figures.
 */
#ifndef DAEMON_SOLVING_CHECKING_H
#define DAEMON_SOLVING_CHECKING_H

#include "daemon/system/spare_process.h"
#include "protocol/snapshot_message.h"
#include "solver/checks/checker.h"

/* One thread uses it at a time. */
struct checking;

/* What the spare process does. */
void checking_work(struct spare_job *job);

/* Borrows the spare process and the options. Release it with free(). NULL without memory. */
struct checking *checking_create(const struct margin_checker *checker, struct spare_process *spare,
				 const struct spare_options *options);

/* The snapshot that the checker's solver solved last. */
struct solved {
	struct margin_checker *checker;
	const struct margin_snapshot *snapshot; /* NULL when there was none to solve */
	const struct snapshot_label *label;
	int64_t started_mono_ns, deadline_mono_ns;
	const atomic_bool *next_waits; /* stops the slow checks */
};

/* Gives the verdict that is sent if the checks are not done in time. */
void checking_mark_late(const struct solved *solved, struct margin_verdict *verdict);

void checking_run(struct checking *checking, const struct solved *solved,
		  struct margin_verdict *verdict);

#endif
