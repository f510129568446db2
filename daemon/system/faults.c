#include "daemon/system/faults.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

static void copy_detail(struct faults *faults, int fault, char detail[MARGIN_DETAIL_SIZE])
{
	pthread_mutex_lock(&faults->lock);
	memcpy(detail, faults->details[fault], MARGIN_DETAIL_SIZE);
	pthread_mutex_unlock(&faults->lock);
}

bool faults_announce(struct faults *faults, struct journal *journal)
{
	unsigned mask = atomic_load(&faults->mask), changed = mask ^ faults->announced;
	faults->announced = mask;
	for (int fault = 0; fault < FAULT_COUNT; fault++) {
		char detail[MARGIN_DETAIL_SIZE];
		if (changed & mask & 1U << fault) {
			copy_detail(faults, fault, detail);
			journal_say(journal, LOG_ERR, "%s: %s", fault_names.words[fault], detail);
		} else if (changed & 1U << fault) {
			journal_say(journal, LOG_INFO, "%s has cleared", fault_names.words[fault]);
		}
	}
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
			copy_detail(faults, fault, pair->value);
		}
	}
}
