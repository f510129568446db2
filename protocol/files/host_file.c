#include "protocol/files/host_file.h"

#include "protocol/codec/text.h"

#include <limits.h>
#include <unistd.h>

enum { VERSION = 1 };

/* Every number in the file is positive. */
static const struct member {
	const char *key;
	size_t offset;
	int count;
} MEMBERS[] = {
	{"gflops_by_block_size", offsetof(struct margin_host, gflops), MARGIN_HOST_SIZES},
	{"assembly_gb_s", offsetof(struct margin_host, assembly_gb_s), 1},
	{"cache_gb_s", offsetof(struct margin_host, cache_gb_s), 1},
	{"core_gb_s", offsetof(struct margin_host, core_gb_s), 1},
	{"memory_gb_s", offsetof(struct margin_host, memory_gb_s), 1},
	{"handover_us", offsetof(struct margin_host, handover_us), 1},
	{"message_us", offsetof(struct margin_host, message_us), 1},
	{"network_gb_s", offsetof(struct margin_host, network_gb_s), 1},
	{"corrections_in_cache", offsetof(struct margin_host, correction[MARGIN_IN_CACHE]),
	 MARGIN_STAGES},
	{"corrections_in_memory", offsetof(struct margin_host, correction[MARGIN_IN_MEMORY]),
	 MARGIN_STAGES},
};
static const struct member *const MEMBERS_END = MEMBERS + sizeof MEMBERS / sizeof *MEMBERS;

json_t *host_to_json(const struct margin_host *host)
{
	json_t *object = json_pack("{si si si}", "version", VERSION, "cores", host->cores, "nodes",
				   host->nodes);
	for (const struct member *member = MEMBERS; member < MEMBERS_END; member++) {
		const double *values = (const double *)((const char *)host + member->offset);
		json_t *value = member->count > 1 ? json_array() : json_real(values[0]);
		for (int i = 0; member->count > 1 && i < member->count; i++) {
			json_array_append_new(value, json_real(values[i]));
		}
		json_object_set_new(object, member->key, value);
	}
	return object;
}

static bool read_host(json_t *object, struct margin_host *host, char why[MARGIN_DETAIL_SIZE])
{
	int version = 0;
	if (json_unpack(object, "{si si si}", "version", &version, "cores", &host->cores, "nodes",
			&host->nodes) != 0 ||
	    version != VERSION) {
		return text_fail(why, "it is not a timing model of version %d", VERSION);
	}
	for (const struct member *member = MEMBERS; member < MEMBERS_END; member++) {
		double *values = (double *)((char *)host + member->offset);
		const json_t *value = json_object_get(object, member->key);
		for (int i = 0; i < member->count; i++) {
			values[i] = json_number_value(member->count > 1 ? json_array_get(value, i)
									: value);
			if (!(values[i] > 0)) {
				return text_fail(why, "\"%s\" needs %d positive number%s",
						 member->key, member->count,
						 member->count > 1 ? "s" : "");
			}
		}
	}
	return true;
}

bool host_file_read(const char *path, struct margin_host *host, char why[MARGIN_DETAIL_SIZE])
{
	json_error_t error;
	json_t *object = json_load_file(path, 0, &error);
	bool good = object ? read_host(object, host, why)
			   : text_fail(why, "line %d: %s", error.line, error.text);
	json_decref(object);
	return good ||
	       text_fail(why, "%s: %s; run 'marginctl tune --force' or remove the file", path, why);
}

bool host_file_calibrate(const char *state_dir, struct margin_solver *solver,
			 char why[MARGIN_DETAIL_SIZE])
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%s", state_dir, HOST_FILE_NAME);
	struct margin_host tuned;
	bool saved = access(path, F_OK) == 0;
	return (!saved || host_file_read(path, &tuned, why)) &&
	       margin_solver_calibrate(solver, saved ? &tuned : NULL, false, why);
}
