#include "daemon/parts.h"

#include "daemon/system/times.h"
#include "protocol/codec/text.h"

#include <unistd.h>

void service_describe(struct service *service, struct status *status)
{
	const struct settings *settings = &service->configuration.settings;
	logger_watch(service->logger, &service->counters);
	service->counters.recorded = recorder_written(service->recorder);
	service->counters.peers_refused = service->sockets.gate.peers_refused;
	*status = (struct status){
		.release = MARGIND_VERSION,
		.pid = getpid(),
		.uptime_s = (double)(clock_mono_ns() - service->started_mono_ns) / 1e9,
		.counters = service->counters,
		.deadline_ms = settings->deadline_ms,
		.realtime = service->realtime,
		.threads = service->solver_facts.threads,
	};
	snprintf(status->run, sizeof status->run, "%s", service->run);
	snprintf(status->vector_kernels, STATUS_NAME_SIZE, "%s",
		 service->solver_facts.vector_kernels);
	snprintf(status->blas_kernels, STATUS_NAME_SIZE, "%s", service->solver_facts.blas_kernels);
	faults_describe(&service->faults, status);
	publisher_describe(service->publisher, status);
	settings_describe(settings, &status->settings);
}

bool service_announce_faults(struct service *service)
{
	unsigned changed = faults_take_changes(&service->faults);
	for (int fault = 0; fault < FAULT_COUNT; fault++) {
		const char *name = fault_names.words[fault];
		if (!(changed & 1U << fault)) {
			continue;
		}
		if (!(service->faults.announced & 1U << fault)) {
			journal_say(service->journal, LOG_INFO, "%s has cleared", name);
			continue;
		}
		char detail[MARGIN_DETAIL_SIZE];
		faults_copy_detail(&service->faults, fault, detail);
		journal_say(service->journal, LOG_ERR, "%s: %s", name, detail);
		if (service->logger) {
			text_fail(detail, "%s: %s", name, detail);
			logger_add_event(service->logger, "fault", detail);
		}
	}
	return changed;
}
