// SPDX-License-Identifier: GPL-2.0-only
#include "util/archive/library.h"

#include <dlfcn.h>
#include <pthread.h>

struct tar_library tar;
static struct error failure;
static bool is_loaded;

static bool fail_to_load(struct error *err)
{
	return fail(err, "%s; archives need libarchive 3, so install that", dlerror());
}

static bool find_functions(struct error *err)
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

static void load(void)
{
	is_loaded = find_functions(&failure);
}

bool tar_load(struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	if (!is_loaded)
		*err = failure;
	return is_loaded;
}
