/* One format of snapshot files. A new one is a file that defines a struct format, a line here and a
 * line in the loader's table. Private to the loader. */
#ifndef PROTOCOL_FILES_FORMAT_H
#define PROTOCOL_FILES_FORMAT_H

#include "protocol/files/input.h"
#include "protocol/files/loader.h"

/* A folder's file that only may be of a format is passed over if it then cannot be opened. */
enum format_match { FORMAT_NO, FORMAT_MAYBE, FORMAT_SURE };

struct format {
	/* The input holds at least its head. */
	enum format_match (*match)(struct input *input);

	/* Returns a reader, which may borrow the input, and sets about how many steps it will take.
	 * NULL on failure. */
	void *(*open)(struct input *input, long *count, char why[MARGIN_DETAIL_SIZE]);

	/* `loaded` comes blank but for its path and index. */
	enum loader_step (*next)(void *reader, struct loaded *loaded, char why[MARGIN_DETAIL_SIZE]);
	void (*close)(void *reader);
};

extern const struct format format_recording, format_omas, format_measurements, format_geqdsk;

#endif
