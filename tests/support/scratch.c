#include "tests/support/scratch.h"

#include "tests/support/check.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char folder[64];

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
	(void)facts, (void)kind, (void)place;
	return remove(path);
}

static void remove_folder(void)
{
	nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
	if (*folder) {
		remove_folder();
	} else {
		atexit(remove_folder);
	}
	snprintf(folder, sizeof folder, "/tmp/margind-test-XXXXXX");
	CHECK(mkdtemp(folder));
	return folder;
}

const char *scratch_path(const char *name)
{
	static char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%s", folder, name);
	return path;
}

const char *scratch_write(const char *name, const void *bytes, size_t size)
{
	FILE *file = fopen(scratch_path(name), "wb");
	CHECK(file);
	size_t written = fwrite(bytes, 1, size, file);
	CHECK(fclose(file) == 0 && written == size);
	return scratch_path(name);
}

struct wire_span scratch_read(const char *path)
{
	static char bytes[1 << 16];
	FILE *file = fopen(path, "rb");
	CHECK(file);
	size_t size = fread(bytes, 1, sizeof bytes, file);
	fclose(file);
	CHECK(size < sizeof bytes);
	bytes[size] = '\0';
	return (struct wire_span){bytes, size};
}
