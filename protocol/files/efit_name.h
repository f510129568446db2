/* EFIT's names for its files: gSHOT.MILLISECONDS, with _MICROSECONDS when there are any. */
#ifndef PROTOCOL_FILES_EFIT_NAME_H
#define PROTOCOL_FILES_EFIT_NAME_H

#include "protocol/snapshot_message.h"

enum { EFIT_NAME_SIZE = 64 };

/* Sets the shot and the time if the path's last part starts with such a name. */
bool efit_name_read(const char *path, struct snapshot_label *label);

/* A time that is not known is written as 0. */
void efit_name_write(char name[EFIT_NAME_SIZE], int64_t shot, double time_s);

#endif
