#include "solver/backends/module.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

const char *module_usual_path(const char *name, char path[PATH_MAX])
{
	static const char landmark = 1;
	char file[PATH_MAX] = "";
	Dl_info symbol;
	struct link_map *object = NULL;
	if (dladdr1(&landmark, &symbol, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0]) {
		snprintf(file, sizeof file, "%s", object->l_name);
		snprintf(path, PATH_MAX, "%s/margind/%s.so", dirname(file), name);
	} else {
		bool found = readlink("/proc/self/exe", file, sizeof file - 1) > 0;
		snprintf(path, PATH_MAX, "%s/lib/margind/%s.so",
			 found ? dirname(dirname(file)) : "/usr", name);
	}
	return path;
}

const void *module_load(struct module module, char why[MARGIN_DETAIL_SIZE])
{
	if (access(module.path, F_OK) != 0) {
		snprintf(why, MARGIN_DETAIL_SIZE,
			 "this build has no %s back end: %.200s is missing, which make builds "
			 "where it finds %s",
			 module.name, module.path, module.built_with);
		return NULL;
	}
	void *loaded = dlopen(module.path, RTLD_NOW | (module.global ? RTLD_GLOBAL : RTLD_LOCAL));
	const void *address = loaded ? dlsym(loaded, module.symbol) : NULL;
	if (!address) {
		snprintf(why, MARGIN_DETAIL_SIZE,
			 "the %s back end's module lacks a library, or is damaged or from another "
			 "version: %s",
			 module.name, dlerror());
	}
	return address;
}
