// SPDX-License-Identifier: GPL-2.0-only
#include "util/locate/debuginfod.h"

#ifdef HAVE_DEBUGINFOD

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>
#include <unistd.h>

/* Loaded on demand: with curl and its TLS libraries, it takes longer to load than pjit to run. */
static struct {
	pthread_mutex_t lock;
	bool tried;
	debuginfod_client *client;
	__typeof__(debuginfod_find_debuginfo) *find[2];
	__typeof__(debuginfod_find_source) *find_source;
} library = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void load_library(void)
{
	void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);

	library.tried = true;
	if (!handle)
		return;

	__typeof__(debuginfod_begin) *begin = dlsym(handle, "debuginfod_begin");

	library.find[FETCH_EXECUTABLE] = dlsym(handle, "debuginfod_find_executable");
	library.find[FETCH_DEBUG_FILE] = dlsym(handle, "debuginfod_find_debuginfo");
	library.find_source = dlsym(handle, "debuginfod_find_source");
	if (begin && library.find_source && library.find[FETCH_EXECUTABLE] &&
	    library.find[FETCH_DEBUG_FILE])
		library.client = begin();
}

static char *fetch(const struct search *search, enum fetch_kind kind, const char *id,
		   const char *source)
{
	const unsigned char *hex = (const unsigned char *)id;
	const char *urls = getenv("DEBUGINFOD_URLS");
	char *path = NULL;

	if (search->is_sealed || !*id || !urls || !urls[strspn(urls, " ")])
		return NULL;
	pthread_mutex_lock(&library.lock);
	if (!library.tried)
		load_library();

	int fd = !library.client ? -1
		 : source	 ? library.find_source(library.client, hex, 0, source, &path)
				 : library.find[kind](library.client, hex, 0, &path);

	pthread_mutex_unlock(&library.lock);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

#else

static char *fetch(const struct search *search, enum fetch_kind kind, const char *id,
		   const char *source)
{
	(void)search, (void)kind, (void)id, (void)source;
	return NULL;
}

#endif

char *debuginfod_fetch(const struct search *search, enum fetch_kind kind, const char *id)
{
	return fetch(search, kind, id, NULL);
}

char *debuginfod_fetch_source(const struct search *search, const char *id, const char *file)
{
	return *file == '/' ? fetch(search, FETCH_DEBUG_FILE, id, file) : NULL;
}
