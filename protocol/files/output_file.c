#include "protocol/files/output_file.h"

#include "protocol/codec/text.h"
#include "protocol/files/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_write(const char *path, char *why)
{
	return text_fail(why, "cannot write %s: %s", path, strerror(errno));
}

static bool has_mark(const char *path, const char *mark)
{
	char why[MARGIN_DETAIL_SIZE];
	struct input input;
	bool found = input_open(&input, path, why) &&
		     memmem(input.bytes, input.size, mark, strlen(mark));
	input_close(&input);
	return found;
}

bool output_file_allowed(const char *path, struct output_rules rules, char why[MARGIN_DETAIL_SIZE])
{
	struct stat facts;
	if (rules.force || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) {
		return true;
	}
	/* A rename would get round the protection. */
	if (access(path, W_OK) != 0) {
		return fail_to_write(path, why);
	}
	return facts.st_size == 0 || (rules.mark && has_mark(path, rules.mark)) ||
	       text_fail(why, "will not write over %s, which %s; --force replaces it", path,
			 rules.mark ? "this command did not write" : "exists");
}

/* Hidden, and beside the file: a rename cannot leave a file system. */
static FILE *open_temporary(struct output_file *file, const struct stat *replaced)
{
	unsigned salt = 0;
	(void)!getrandom(&salt, sizeof salt, 0);
	int folder_length = (int)(basename(file->path) - file->path);
	if (snprintf(file->temporary, PATH_MAX, "%.*s.margind-%08x.part", folder_length, file->path,
		     salt) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return NULL;
	}
	mode_t mode = file->rules.secret ? 0600 : replaced ? replaced->st_mode & 0777 : 0666;
	int descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (descriptor < 0) {
		return NULL;
	}
	if (replaced) {
		fchmod(descriptor, mode); /* past the umask */
	}
	FILE *stream = fdopen(descriptor, "w");
	if (!stream) {
		close(descriptor);
		unlink(file->temporary);
	}
	return stream;
}

bool output_file_open(struct output_file *file, const char *path, struct output_rules rules,
		      char why[MARGIN_DETAIL_SIZE])
{
	*file = (struct output_file){.rules = rules};
	if (!output_file_allowed(path, rules, why)) {
		return false;
	}
	struct stat facts;
	bool exists = stat(path, &facts) == 0;
	/* A link stays a link: what is replaced is the file that it leads to. */
	if (!realpath(path, file->path)) {
		snprintf(file->path, PATH_MAX, "%s", path);
	}
	file->stream = exists && !S_ISREG(facts.st_mode)
			       ? fopen(path, "we")
			       : open_temporary(file, exists ? &facts : NULL);
	return file->stream || fail_to_write(path, why);
}

bool output_file_commit(struct output_file *file, char why[MARGIN_DETAIL_SIZE])
{
	bool direct = file->temporary[0] == '\0';
	bool written = fflush(file->stream) == 0 && !ferror(file->stream) &&
		       (direct || fsync(fileno(file->stream)) == 0);
	written = fclose(file->stream) == 0 && written;
	file->stream = NULL;
	if (!written) {
		fail_to_write(file->path, why);
	} else if (!direct) {
		/* Someone may have taken the name during a long run. */
		written = output_file_allowed(file->path, file->rules, why) &&
			  (rename(file->temporary, file->path) == 0 ||
			   fail_to_write(file->path, why));
	}
	if (!written && !direct) {
		unlink(file->temporary);
	}
	return written;
}

void output_file_discard(struct output_file *file)
{
	if (file->stream) {
		fclose(file->stream);
		file->stream = NULL;
		if (file->temporary[0]) {
			unlink(file->temporary);
		}
	}
}
