// SPDX-License-Identifier: GPL-2.0-only
#include "util/archive/library.h"

#include <dlfcn.h>

struct tar_library tar;

static bool fail_to_load(struct error *err)
{
	return fail(err, "%s; archives need libarchive 3, so install that", dlerror());
}

bool tar_load(struct error *err)
{
	void *library = dlopen("libarchive.so.13", RTLD_LAZY);

	if (!library)
		return fail_to_load(err);
#define LOAD(name)                                   \
	tar.name = dlsym(library, "archive_" #name); \
	if (!tar.name)                               \
		return fail_to_load(err);
	TAR_FUNCTIONS(LOAD)
#undef LOAD
	return true;
}
