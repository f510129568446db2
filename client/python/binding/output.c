/* Files that the package's programs write, under marginctl's rules. */
#include "client/python/binding/binding.h"
#include "protocol/files/output_file.h"

bool binding_write_file(const char *path, const char *text, const char *mark, bool force, char *why)
{
	struct output_rules rules = {.mark = mark, .force = force};
	if (!text) {
		return output_file_allowed(path, rules, why);
	}
	struct output_file file = {0};
	if (!output_file_open(&file, path, rules, why)) {
		return false;
	}
	fputs(text, file.stream);
	return output_file_commit(&file, why);
}
