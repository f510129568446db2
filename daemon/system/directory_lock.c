#include "daemon/system/directory_lock.h"

#include "protocol/codec/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_directories(const char *directory)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/", directory);
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (access(path, F_OK) != 0 && mkdir(path, 0700) != 0 && errno != EEXIST) {
			return false;
		}
		*slash = '/';
	}
	return true;
}

bool directory_lock_take(const char *directory, const char *purpose, char why[MARGIN_DETAIL_SIZE])
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%s.lock", directory, purpose);
	int lock = make_directories(directory)
			   ? open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)
			   : -1;
	if (lock < 0) {
		return text_fail(why, "cannot use the %s directory %s: %s", purpose, directory,
				 strerror(errno));
	}
	if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
		return true;
	}
	text_fail(why, "cannot use the %s directory %s: %s", purpose, directory,
		  errno == EWOULDBLOCK ? "another margind is already running there"
				       : strerror(errno));
	close(lock);
	return false;
}
