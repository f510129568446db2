#include "protocol/files/input.h"

#include "protocol/codec/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Reads until the input holds that many bytes, or ends. */
static bool read_up_to(struct input *input, size_t size, char *why)
{
	char *grown = realloc(input->bytes, size + 1);
	if (!grown) {
		return text_fail(why, "out of memory");
	}
	input->bytes = grown;
	input->bytes[input->size] = '\0';
	while (input->size < size && !input->at_end) {
		ssize_t got = read(input->descriptor, grown + input->size, size - input->size);
		if (got < 0 && errno != EINTR) {
			return text_fail(why, "cannot read it: %s", strerror(errno));
		}
		input->at_end = got == 0;
		input->size += got > 0 ? got : 0;
		input->bytes[input->size] = '\0';
	}
	return true;
}

bool input_open(struct input *input, const char *path, char why[MARGIN_DETAIL_SIZE])
{
	*input = (struct input){.path = path};
	input->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
						   : open(path, O_RDONLY | O_CLOEXEC);
	if (input->descriptor < 0) {
		return text_fail(why, "cannot open it: %s", strerror(errno));
	}
	return read_up_to(input, INPUT_HEAD_BYTES, why);
}

bool input_read_rest(struct input *input, size_t bytes_max, char why[MARGIN_DETAIL_SIZE])
{
	struct stat facts;
	bool is_regular = fstat(input->descriptor, &facts) == 0 && S_ISREG(facts.st_mode);
	size_t stated_size = is_regular ? facts.st_size : 0;
	while (stated_size <= bytes_max && input->size <= bytes_max) {
		if (input->at_end) {
			return true;
		}
		/* One byte more than is expected, or allowed, shows whether that was the end. */
		size_t expected = stated_size >= input->size ? stated_size : 2 * input->size;
		if (!read_up_to(input, (expected < bytes_max ? expected : bytes_max) + 1, why)) {
			return false;
		}
	}
	return text_fail(why, "the file is larger than the limit of %zu MiB", bytes_max >> 20);
}

void input_close(struct input *input)
{
	if (input->path && input->descriptor >= 0) {
		close(input->descriptor);
	}
	free(input->bytes);
	*input = (struct input){0};
}
