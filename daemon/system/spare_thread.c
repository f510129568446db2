#include "daemon/system/spare_thread.h"

#include "daemon/system/threads.h"
#include "daemon/system/times.h"

static void *run(void *argument)
{
	struct spare_thread *spare = argument;
	for (;;) {
		while (sem_wait(&spare->woken) != 0) {
		}
		if (atomic_load(&spare->stopping)) {
			return NULL;
		}
		spare->job(spare->context);
		atomic_store(&spare->busy, false);
	}
}

static void schedule_as(struct spare_thread *spare, int policy)
{
	pthread_setschedparam(spare->thread, policy, &(struct sched_param){0});
}

bool spare_thread_start(struct spare_thread *spare, const char *name, void (*job)(void *context),
			void *context)
{
	*spare = (struct spare_thread){.job = job, .context = context};
	if (sem_init(&spare->woken, 0, 0) != 0 || !thread_start(&spare->thread, name, run, spare)) {
		return false;
	}
	schedule_as(spare, SCHED_IDLE);
	return true;
}

bool spare_thread_stop(struct spare_thread *spare)
{
	atomic_store(&spare->stopping, true);
	spare_thread_interrupt(spare);
	sem_post(&spare->woken);
	return thread_join_within(spare->thread, 2 * SECOND);
}

void spare_thread_wake(struct spare_thread *spare)
{
	atomic_store(&spare->busy, true);
	sem_post(&spare->woken);
}

/* On a busy machine a spare thread might never get far enough to see that it is cancelled. */
void spare_thread_interrupt(struct spare_thread *spare)
{
	atomic_store(&spare->cancel, true);
	schedule_as(spare, SCHED_BATCH);
}

void spare_thread_resume(struct spare_thread *spare)
{
	schedule_as(spare, SCHED_IDLE);
	atomic_store(&spare->cancel, false);
}
