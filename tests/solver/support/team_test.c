/* Every task is done once, whatever the team and the count. */
#include "solver/support/random.h"
#include "solver/support/team.h"
#include "tests/support/check.h"

#include <semaphore.h>

enum { TASKS_MAX = 70, MEMBERS_MAX = 5, ROUNDS = 300 };

/* Plain counts, so that ThreadSanitizer sees any task that is not ordered with the caller. */
struct ledger {
	int by_task[TASKS_MAX], by_member[MEMBERS_MAX];
};

static void enter(void *context, int task, int member)
{
	struct ledger *ledger = context;
	ledger->by_task[task]++;
	ledger->by_member[member]++;
}

static void enter_aside(void *ledger)
{
	enter(ledger, 0, 0);
}

static void check_ledger(const struct ledger *ledger, int count, int members)
{
	int done = 0;
	for (int member = 0; member < members; member++) {
		done += ledger->by_member[member];
	}
	CHECK(done == count);
	for (int task = 0; task < TASKS_MAX; task++) {
		CHECK(ledger->by_task[task] == (task < count));
	}
}

static void each_task_is_done_once_with_or_without_one_aside(void)
{
	uint64_t seed = 1;
	for (int members = 1; members <= MEMBERS_MAX; members++) {
		struct team *team = team_create(members);
		for (int round = 0; round < ROUNDS; round++) {
			int count = (int)random_between(&seed, 0, round % 3 ? 8 : TASKS_MAX);
			bool has_aside = round % 2;
			check_case("%d members, round %d, %d tasks", members, round, count);
			struct ledger shared = {0}, aside = {0};
			if (has_aside) {
				team_begin_aside(team, enter_aside, &aside);
			}
			team_run(team, count, enter, &shared);
			check_ledger(&shared, count, members);
			if (has_aside) {
				team_end_aside(team);
			}
			check_ledger(&aside, has_aside, members);
		}
		team_destroy(team);
	}
}

struct loan {
	sem_t began, may_end;
};

static void stay_away(void *context)
{
	struct loan *loan = context;
	sem_post(&loan->began);
	sem_wait(&loan->may_end);
}

static void a_team_does_all_its_work_while_a_worker_is_lent(void)
{
	for (int members = 2; members <= MEMBERS_MAX; members++) {
		check_case("%d members", members);
		struct team *team = team_create(members);
		struct loan loan;
		sem_init(&loan.began, 0, 0);
		sem_init(&loan.may_end, 0, 0);
		for (int round = 0; round < ROUNDS; round++) {
			struct ledger shared = {0}, aside = {0};
			team_lend(team, stay_away, &loan);
			team_begin_aside(team, enter_aside, &aside);
			team_run(team, TASKS_MAX, enter, &shared);
			team_end_aside(team);
			check_ledger(&shared, TASKS_MAX, members);
			check_ledger(&aside, 1, members);
			sem_wait(&loan.began);
			sem_post(&loan.may_end);
		}
		team_destroy(team);
	}
}

int main(void)
{
	RUN(each_task_is_done_once_with_or_without_one_aside);
	RUN(a_team_does_all_its_work_while_a_worker_is_lent);
	return check_finish();
}
