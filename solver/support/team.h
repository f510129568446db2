/* Worker threads that share out numbered tasks with the thread that calls them. */
#ifndef SOLVER_SUPPORT_TEAM_H
#define SOLVER_SUPPORT_TEAM_H

#include "solver/support/clock.h"

struct team;

/* member is below team_size(), and no two tasks run with the same member at once: it indexes
 * scratch memory. */
typedef void team_task(void *context, int task, int member);

typedef void team_errand(void *context);

int team_usable_cores(void);

/* size counts the caller; 0 means every core that the process may use. NULL on failure. */
struct team *team_create(int size);
void team_destroy(struct team *team);

/* A NULL team is the calling thread alone, here and in team_run(). */
int team_size(const struct team *team);

/* Says that tasks will come shortly, so that the workers wake while the caller works alone. */
void team_rouse(struct team *team);

/* Returns when tasks 0 to count - 1 are done. A task must not wait for another, or call team_run()
 * on the same team. Each member is dealt a run of neighbouring tasks, the caller the first. So
 * stages that all number their tasks from the axis outwards find their data in their own core's
 * cache. */
void team_run(struct team *team, int count, team_task *task, void *context);

/* One errand for a worker to take while the caller goes on, with team_run() too. The end waits for
 * it, or does it if no worker has. There is one at a time, and the team is not NULL. */
void team_begin_aside(struct team *team, team_errand *errand, void *context);
void team_end_aside(struct team *team);

/* From any thread: a worker leaves the team for this errand, however long, and the rest do its
 * share. The last one must have started, and the team has a worker. */
void team_lend(struct team *team, team_errand *errand, void *context);

/* As team_run(), but no task starts once the deadline has passed. False if any was left out. */
bool team_run_until(struct team *team, int count, team_task *task, void *context,
		    const struct deadline *deadline);

#endif
