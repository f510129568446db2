#include "client/python/binding/snapshot.h"

#include "client/python/binding/reply.h"
#include "protocol/codec/text.h"
#include "protocol/files/imas_equilibrium.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void binding_snapshot_destroy(struct binding_snapshot *snapshot)
{
	free(snapshot->loaded.storage);
	free(snapshot);
}

void binding_snapshot_refuse(struct binding_snapshot *snapshot, const char *why)
{
	text_clean(snapshot->refusal, sizeof snapshot->refusal, why, strlen(why));
}

const char *binding_snapshot_refusal(const struct binding_snapshot *snapshot)
{
	return snapshot->refusal[0] ? snapshot->refusal : NULL;
}

const char *binding_snapshot_path(const struct binding_snapshot *snapshot)
{
	return snapshot->path;
}

const char *snapshot_objection(const struct binding_snapshot *snapshot, enum snapshot_kind kind)
{
	if (snapshot->refusal[0] || snapshot->loaded.message.kind == kind) {
		return binding_snapshot_refusal(snapshot);
	}
	return kind == SNAPSHOT_EQUILIBRIUM ? "these are measurements: use margind.reconstruct()"
					    : "this is an equilibrium: use margind.analyze()";
}

struct binding_snapshot *binding_snapshot_decode(const char *frame, size_t size)
{
	struct binding_snapshot *snapshot = calloc(1, sizeof *snapshot);
	void *storage = malloc(size);
	if (!snapshot || !storage) {
		free(snapshot);
		free(storage);
		return NULL;
	}
	struct snapshot_message *message = &snapshot->loaded.message;
	snapshot->loaded.storage = storage;
	if (!snapshot_message_decode(frame, size, storage, message, snapshot->refusal)) {
		return snapshot;
	}
	snapshot->refusal[0] = '\0';

	/* The decoder leaves measurements in the frame, which is only borrowed. */
	if (message->kind == SNAPSHOT_MAGNETICS) {
		struct wire_span *slice = &message->measurements;
		slice->bytes = memcpy(storage, slice->bytes, slice->size);
	}
	return snapshot;
}

struct binding_reply binding_snapshot_encode(const struct binding_snapshot *snapshot)
{
	return reply_snapshot(&snapshot->loaded.message);
}

struct finder {
	const double *(*find)(const char *path, int *rows, int *columns);
};

static bool find_array(void *context, const char *path, struct imas_array *array)
{
	const struct finder *finder = context;
	array->values = finder->find(path, &array->rows, &array->columns);
	return array->values != NULL;
}

struct binding_snapshot *binding_snapshot_from_imas(const double *(*find)(const char *path,
									  int *rows, int *columns),
						    int slice)
{
	struct binding_snapshot *snapshot = calloc(1, sizeof *snapshot);
	struct finder finder = {find};
	const struct imas_tree tree = {.find = find_array, .context = &finder};
	if (snapshot && imas_equilibrium_read(&tree, slice, &snapshot->loaded, snapshot->refusal)) {
		snapshot->refusal[0] = '\0';
	}
	return snapshot;
}

/* A struct binding_files is a loader under a name that the package may see. */
struct binding_files *binding_files_open(const char *const *paths, int count)
{
	return (struct binding_files *)loader_open(paths, count);
}

void binding_files_close(struct binding_files *files)
{
	loader_close((struct loader *)files);
}

long binding_files_expected(const struct binding_files *files)
{
	return loader_expected((const struct loader *)files);
}

static enum loader_step next_wanted(struct loader *loader, enum snapshot_kind kind,
				    struct binding_snapshot *next)
{
	for (;;) {
		struct loaded *loaded = &next->loaded;
		enum loader_step step = loader_next(loader, loaded, next->refusal);
		bool stray = step != LOADER_END && loaded->in_folder &&
			     loaded->received_mono_ns == 0 && loaded->message.kind != kind;
		if (stray) {
			free(loaded->storage);
			loader_skip_file(loader);
		} else if (step != LOADER_PASSED_OVER) {
			return step;
		}
	}
}

bool binding_files_next(struct binding_files *files, bool measurements,
			struct binding_snapshot **snapshot)
{
	struct binding_snapshot *next = *snapshot = calloc(1, sizeof *next);
	if (!next) {
		return true;
	}
	enum snapshot_kind kind = measurements ? SNAPSHOT_MAGNETICS : SNAPSHOT_EQUILIBRIUM;
	enum loader_step step = next_wanted((struct loader *)files, kind, next);
	if (step == LOADER_END) {
		free(next);
		*snapshot = NULL;
		return false;
	}
	snprintf(next->path, sizeof next->path, "%s", next->loaded.path);
	if (step == LOADER_SNAPSHOT) {
		next->refusal[0] = '\0';
	}
	return true;
}
