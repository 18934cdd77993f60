// SPDX-License-Identifier: GPL-2.0-only
#include "util/disasm/library.h"

#include <dlfcn.h>
#include <pthread.h>

/* Its structures change with the major version, so only that of the headers will do. */
#define QUOTE(text) #text
#define LIBRARY_NAME(major) "libcapstone.so." QUOTE(major)

static struct capstone_library library;
static struct error failure;

static void fail_to_load(void)
{
	fail(&failure, "%s; instructions need Capstone %d, so install that", dlerror(),
	     CS_API_MAJOR);
}

static void load(void)
{
	void *handle = dlopen(LIBRARY_NAME(CS_API_MAJOR), RTLD_LAZY);

	if (!handle) {
		fail_to_load();
		return;
	}
#define LOAD(name)                                 \
	library.name = dlsym(handle, "cs_" #name); \
	if (!library.name)                         \
		fail_to_load();
	CAPSTONE_FUNCTIONS(LOAD)
#undef LOAD
}

const struct capstone_library *capstone_load(struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	if (!*failure.text)
		return &library;
	*err = failure;
	return NULL;
}
