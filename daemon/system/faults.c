#include "daemon/system/faults.h"

#include "daemon/system/times.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Nothing says when a producer has mended its ways, so these end when they have not recurred. */
static const unsigned LAPSING =
	1U << FAULT_CLOCK_AHEAD | 1U << FAULT_OUT_OF_ORDER | 1U << FAULT_SHOTS_INTERLEAVED;
static const int64_t LAPSE_NS = 60 * SECOND;

void faults_init(struct faults *faults)
{
	*faults = (struct faults){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void faults_raise(struct faults *faults, enum fault fault, const char *format, ...)
{
	char detail[MARGIN_DETAIL_SIZE] = "";
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(detail, sizeof detail, format, arguments);
	va_end(arguments);
	pthread_mutex_lock(&faults->lock);
	memcpy(faults->details[fault], detail, sizeof detail);
	faults->raised_mono_ns[fault] = clock_mono_ns();
	pthread_mutex_unlock(&faults->lock);
	atomic_fetch_or(&faults->mask, 1U << fault);
}

void faults_clear(struct faults *faults, enum fault fault)
{
	atomic_fetch_and(&faults->mask, ~(1U << fault));
}

bool faults_has(const struct faults *faults, enum fault fault)
{
	return atomic_load(&faults->mask) & 1U << fault;
}

void faults_copy_detail(struct faults *faults, enum fault fault, char detail[MARGIN_DETAIL_SIZE])
{
	pthread_mutex_lock(&faults->lock);
	memcpy(detail, faults->details[fault], MARGIN_DETAIL_SIZE);
	pthread_mutex_unlock(&faults->lock);
}

unsigned faults_take_changes(struct faults *faults)
{
	int64_t now = clock_mono_ns();
	pthread_mutex_lock(&faults->lock);
	for (int fault = 0; fault < FAULT_COUNT; fault++) {
		if (LAPSING & 1U << fault && now > faults->raised_mono_ns[fault] + LAPSE_NS) {
			faults_clear(faults, fault);
		}
	}
	pthread_mutex_unlock(&faults->lock);
	unsigned mask = atomic_load(&faults->mask), changed = mask ^ faults->announced;
	faults->announced = mask;
	return changed;
}

void faults_describe(struct faults *faults, struct status *status)
{
	status->faults = atomic_load(&faults->mask);
	status->healthy = !status->faults;
	status->fault_details.count = 0;
	for (int fault = 0; fault < FAULT_COUNT; fault++) {
		if (status->faults & 1U << fault) {
			struct status_pair *pair =
				&status->fault_details.pairs[status->fault_details.count++];
			snprintf(pair->name, sizeof pair->name, "%s", fault_names.words[fault]);
			faults_copy_detail(faults, fault, pair->value);
		}
	}
}
