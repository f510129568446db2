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

bool path_is_still(const char *path, const struct stat *then)
{
	struct stat now;
	return stat(path, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino;
}

static bool make_as_before(const char *directory, const struct stat *before)
{
	bool was_removed = before->st_ino && access(directory, F_OK) != 0;
	if (!make_directories(directory)) {
		return false;
	}
	return !was_removed || (chown(directory, -1, before->st_gid) == 0 &&
				chmod(directory, before->st_mode & ALLPERMS) == 0);
}

bool directory_lock_take(struct directory_lock *lock, const char *directory, const char *purpose,
			 char why[MARGIN_DETAIL_SIZE])
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%s.lock", directory, purpose);
	if (path_is_still(path, &lock->file)) {
		return true;
	}
	lock->used_before = access(path, F_OK) == 0;
	int file = -1;
	if (make_as_before(directory, &lock->directory)) {
		file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	}
	if (file >= 0 && flock(file, LOCK_EX | LOCK_NB) == 0) {
		fstat(file, &lock->file);
		stat(directory, &lock->directory);
		return true;
	}
	text_fail(why, "cannot use the %s directory %s: %s", purpose, directory,
		  errno == EWOULDBLOCK ? "another margind is already running there"
				       : strerror(errno));
	if (file >= 0) {
		close(file);
	}
	return false;
}
