/* Every task is done once, whatever the team and the count. */
#include "solver/support/random.h"
#include "solver/support/team.h"
#include "tests/support/check.h"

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
				team_begin_aside(team, enter, &aside);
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

int main(void)
{
	RUN(each_task_is_done_once_with_or_without_one_aside);
	return check_finish();
}
