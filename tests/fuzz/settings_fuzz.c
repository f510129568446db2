/* Any configuration file is either refused with its line, or gives settings that can be typed
 * again. */
#include "protocol/settings/settings.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct settings settings;
	static struct status_pairs pairs;
	char why[MARGIN_DETAIL_SIZE];
	FILE *stream = fmemopen((void *)data, size, "r");
	if (!stream) {
		return 0;
	}
	settings_default(&settings);
	bool good = settings_read_stream(&settings, stream, "fuzz", why);
	fclose(stream);
	assert(good || strncmp(why, "fuzz:", strlen("fuzz:")) == 0);
	settings_describe(&settings, &pairs);
	for (int i = 0; i < pairs.count; i++) {
		const struct status_pair *pair = &pairs.pairs[i];
		bool cut_short = strlen(pair->value) + 1 == sizeof pair->value;
		bool typed_again = settings_set(&settings, pair->name, pair->value, why);
		assert(typed_again || cut_short || strchr(pair->value, '?'));
	}
	return 0;
}
