#include "protocol/files/loader.h"

#include "protocol/codec/text.h"
#include "protocol/files/efit_name.h"
#include "protocol/files/format.h"
#include "protocol/names.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The first that is sure of a file reads it; failing that, the first that may. */
static const struct format *const FORMATS[] = {
	&format_recording, &format_omas, &format_measurements, &format_geqdsk, NULL,
};

struct entry {
	char *path;
	bool in_folder;
};

/* One file, from its opening to its last step. */
struct open_file {
	struct input input;
	const struct format *format;
	void *reader;		/* NULL when the file could not be opened */
	enum loader_step fault; /* what to report then */
	char why[MARGIN_DETAIL_SIZE];
	long steps, count;
};

struct loader {
	struct entry *entries;
	long entry_count, entry_capacity;
	long current; /* `file` is that entry's, unless all are done */
	struct open_file file;
	long steps_before; /* in earlier files */
	struct snapshot_label stated_before;
};

static void open_file(struct open_file *file, const struct entry *entry)
{
	*file = (struct open_file){.fault = LOADER_REFUSED, .count = 1};
	if (!input_open(&file->input, entry->path, file->why)) {
		struct stat facts;
		if (stat(entry->path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
			text_fail(file->why, "the folder holds no files that can be read");
		}
		return;
	}
	enum format_match best = FORMAT_NO;
	for (size_t i = 0; FORMATS[i] && best != FORMAT_SURE; i++) {
		enum format_match match = FORMATS[i]->match(&file->input);
		if (match > best) {
			best = match;
			file->format = FORMATS[i];
		}
	}
	file->reader = file->format->open(&file->input, &file->count, file->why);
	if (entry->in_folder && best != FORMAT_SURE) {
		file->fault = LOADER_PASSED_OVER;
	}
}

static void close_file(struct open_file *file)
{
	if (file->reader) {
		file->format->close(file->reader);
	}
	input_close(&file->input);
	file->reader = NULL;
}

/* Every file gives at least one step, so that none goes unmentioned. */
static enum loader_step step_in_file(struct open_file *file, const struct entry *entry,
				     struct loaded *loaded, char *why)
{
	*loaded = (struct loaded){.message.label.time_s = NAN,
				  .path = entry->path,
				  .index = file->steps,
				  .in_folder = entry->in_folder};
	enum loader_step step =
		file->reader ? file->format->next(file->reader, loaded, why) : LOADER_END;
	if (step == LOADER_END && file->steps == 0) {
		text_fail(why, "%s", file->reader ? "it holds no snapshots" : file->why);
		step = file->fault;
	}
	file->steps += step != LOADER_END;
	return step;
}

static bool same_moment(const struct snapshot_label *a, const struct snapshot_label *b)
{
	return a->shot == b->shot && a->time_s == b->time_s;
}

/* Whether the next file is named for another time, yet states the same one as this. */
static bool next_repeats(const struct loader *loader, const struct snapshot_label *named,
			 const struct snapshot_label *stated)
{
	if (loader->current + 1 == loader->entry_count) {
		return false;
	}
	const struct entry *entry = &loader->entries[loader->current + 1];
	struct snapshot_label next_named;
	struct stat facts; /* a pipe cannot be read twice */
	if (!efit_name_read(entry->path, &next_named) || same_moment(named, &next_named) ||
	    stat(entry->path, &facts) != 0 || !S_ISREG(facts.st_mode)) {
		return false;
	}
	char why[MARGIN_DETAIL_SIZE];
	struct open_file file;
	struct loaded next;
	open_file(&file, entry);
	step_in_file(&file, entry, &next, why);
	close_file(&file);
	free(next.storage);
	return same_moment(stated, &next.message.label);
}

/* Some codes copy one title into all the files of a shot. Then only the names tell them apart. */
static void label_from_name(struct loader *loader, struct snapshot_label *label)
{
	struct snapshot_label stated = *label, named, named_before;
	const struct entry *entry = &loader->entries[loader->current];
	if (loader->file.count > 1 || !efit_name_read(entry->path, &named)) {
		return;
	}
	bool repeats_last = loader->current > 0 && efit_name_read(entry[-1].path, &named_before) &&
			    !same_moment(&named, &named_before) &&
			    same_moment(&stated, &loader->stated_before);
	bool doubtful = !isnan(stated.time_s) && !same_moment(&stated, &named);
	bool copied = doubtful && (repeats_last || next_repeats(loader, &named, &stated));
	label->shot = copied || stated.shot == 0 ? named.shot : stated.shot;
	label->time_s = copied || isnan(stated.time_s) ? named.time_s : stated.time_s;
	loader->stated_before = stated;
}

void loader_skip_file(struct loader *loader)
{
	close_file(&loader->file);
	loader->file.count = loader->file.steps;
}

enum loader_step loader_next(struct loader *loader, struct loaded *loaded,
			     char why[MARGIN_DETAIL_SIZE])
{
	while (loader->current < loader->entry_count) {
		const struct entry *entry = &loader->entries[loader->current];
		enum loader_step step = step_in_file(&loader->file, entry, loaded, why);
		if (step != LOADER_END) {
			label_from_name(loader, &loaded->message.label);
			return step;
		}
		close_file(&loader->file);
		loader->steps_before += loader->file.steps;
		if (++loader->current < loader->entry_count) {
			open_file(&loader->file, entry + 1);
		}
	}
	return LOADER_END;
}

long loader_expected(const struct loader *loader)
{
	if (loader->current == loader->entry_count) {
		return loader->steps_before;
	}
	const struct open_file *file = &loader->file;
	long in_this_file = file->count > file->steps ? file->count : file->steps;
	long files_after = loader->entry_count - loader->current - 1;
	return loader->steps_before + in_this_file + files_after;
}

int loader_path_width(const struct loader *loader)
{
	size_t width = 0;
	for (long i = 0; i < loader->entry_count; i++) {
		size_t length = strlen(loader->entries[i].path);
		width = length > width ? length : width;
	}
	return (int)width;
}

/* `folder` is NULL for a path that the user gave. False when memory runs out. */
static bool add_entry(struct loader *loader, const char *folder, const char *name)
{
	if (loader->entry_count == loader->entry_capacity) {
		long capacity = 2 * loader->entry_capacity + 16;
		struct entry *grown = reallocarray(loader->entries, capacity, sizeof *grown);
		if (!grown) {
			return false;
		}
		loader->entries = grown;
		loader->entry_capacity = capacity;
	}
	const char *slash = folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
	struct entry entry = {.in_folder = folder != NULL};
	if (asprintf(&entry.path, "%s%s%s", folder ? folder : "", slash, name) < 0) {
		return false;
	}
	struct stat facts;
	if (folder && stat(entry.path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
		free(entry.path);
	} else {
		loader->entries[loader->entry_count++] = entry;
	}
	return true;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* A folder that gives no file stays in the list itself, to be refused in its turn. */
static bool add_path(struct loader *loader, const char *path)
{
	struct dirent **names = NULL;
	int count = strcmp(path, "-") == 0 ? 0 : scandir(path, &names, is_visible, versionsort);
	long before = loader->entry_count;
	bool added = true;
	for (int i = 0; i < count; i++) {
		added = added && add_entry(loader, path, names[i]->d_name);
		free(names[i]);
	}
	free(names);
	return added && (loader->entry_count > before || add_entry(loader, NULL, path));
}

struct loader *loader_open(const char *const *paths, int count)
{
	struct loader *loader = calloc(1, sizeof *loader);
	for (int i = 0; loader && i < count; i++) {
		if (!add_path(loader, paths[i])) {
			loader_close(loader);
			return NULL;
		}
	}
	if (loader && loader->entry_count > 0) {
		loader->stated_before.time_s = NAN;
		open_file(&loader->file, &loader->entries[0]);
	}
	return loader;
}

void loader_close(struct loader *loader)
{
	if (!loader) {
		return;
	}
	close_file(&loader->file);
	for (long i = 0; i < loader->entry_count; i++) {
		free(loader->entries[i].path);
	}
	free(loader->entries);
	free(loader);
}

bool loader_read_one(const char *path, struct loaded *loaded, char why[MARGIN_DETAIL_SIZE])
{
	*loaded = (struct loaded){.message.label.time_s = NAN};
	struct loader *loader = loader_open(&path, 1);
	bool read = loader ? loader_next(loader, loaded, why) == LOADER_SNAPSHOT
			   : text_fail(why, "out of memory");
	if (read && loaded->message.kind != SNAPSHOT_EQUILIBRIUM) {
		read = text_fail(why, "it holds measurements, not an equilibrium");
	} else if (loader && loader_expected(loader) > 1) {
		read = text_fail(why, "it holds %ld snapshots, and just one is needed here",
				 loader_expected(loader));
	}
	if (!read) {
		free(loaded->storage);
		loaded->storage = NULL;
	}
	loader_close(loader);
	loaded->path = path;
	return read;
}
