// SPDX-License-Identifier: GPL-2.0-only
#include "util/system/locate/debuginfod.h"

struct query {
	enum fetch_kind kind;
	const char *id;
	const char *source; /* if not NULL, this file is wanted in place of `kind` */
};

#ifdef HAVE_DEBUGINFOD

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "format/base/buffer.h"
#include "format/base/library.h"

/*
 * libdebuginfod is loaded on demand, because with curl and its TLS libraries it takes longer to
 * load than pjit takes to run.
 */
static struct {
	pthread_mutex_t lock; /* for all below, and for the variable DEBUGINFOD_URLS */
	bool tried;
	debuginfod_client *client;
	__typeof__(debuginfod_find_debuginfo) *find[2];
	__typeof__(debuginfod_find_source) *find_source;
	struct strings servers; /* those that have not failed to answer */
} library = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void load_library(void)
{
	SCOPED_FREE char *urls = must_strdup(getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "");

	library.tried = true;
	for (char *rest, *url = strtok_r(urls, " ", &rest); url; url = strtok_r(NULL, " ", &rest))
		strings_add(&library.servers, "%s", url);

	struct error ignored;
	void *handle = library.servers.count
			       ? library_open("libdebuginfod.so.1", RTLD_NOW, &ignored)
			       : NULL;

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

/* Newer libraries take words such as "ima:enforcing" between the servers. */
static bool is_server(const char *word)
{
	return !starts_with(word, "ima:");
}

/*
 * Asks all servers, or `only` one. Returns 0 or an errno. The library takes its servers from
 * nowhere but the environment. As the variable exists, setting it does not disturb other threads.
 */
static int ask(char *const *only, struct query query, char **path)
{
	SCOPED_FREE char *original = must_strdup(getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "");
	SCOPED(buffer) urls = { 0 };

	vector_each(server, &library.servers) {
		if (!only || server == only)
			buffer_printf(&urls, "%s%s", urls.size ? " " : "", *server);
	}
	if (setenv(DEBUGINFOD_URLS_ENV_VAR, buffer_terminated(&urls), true))
		memory_exhausted();

	const unsigned char *id = (const unsigned char *)query.id;
	int result = query.source ? library.find_source(library.client, id, 0, query.source, path)
				  : library.find[query.kind](library.client, id, 0, path);

	if (setenv(DEBUGINFOD_URLS_ENV_VAR, original, true))
		memory_exhausted();
	if (result < 0)
		return -result;
	close(result);
	return 0;
}

static bool is_timeout(int error)
{
	return error == ETIME || error == ETIMEDOUT;
}

static bool is_silence(int error)
{
	return is_timeout(error) || error == ECONNREFUSED || error == EHOSTUNREACH;
}

/*
 * Tests whether a server answers. It asks for a new, made-up build id, because the library caches a
 * "not found" and would not ask again.
 */
static int probe(char *const *server)
{
	SCOPED_FREE char *path = NULL;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);

	SCOPED_FREE char *id = must_format("%024" PRIx64 "%016" PRIx64, (uint64_t)now.tv_sec,
					   (uint64_t)now.tv_nsec);

	return ask(server, (struct query){ FETCH_DEBUG_FILE, id, NULL }, &path);
}

/* A URL can hold a password, which a warning must not show. */
static const char *without_login(const char *url)
{
	const char *at = strrchr(url, '@');

	return at ? at + 1 : url;
}

/*
 * The library returns one error for all servers, so if the cause is unclear each server is probed
 * alone.
 */
static void drop_silent_servers(struct diagnostics *diagnostics, int error)
{
	/* DEBUGINFOD_MAXTIME also causes a timeout for a download that is merely large. */
	bool is_in_doubt = library.servers.count > 1 || getenv("DEBUGINFOD_MAXTIME");
	struct strings kept = { 0 };

	vector_each(server, &library.servers) {
		int own = !is_server(*server) ? 0 : is_in_doubt ? probe(server) : error;

		if (is_silence(own))
			diagnose(diagnostics, FINDING_DEBUGINFOD_SILENT,
				 whole_file(without_login(*server)),
				 "this debuginfod server %s, and was not asked again",
				 is_timeout(own) ? "did not answer in time" : "cannot be reached");
		else
			strings_add(&kept, "%s", *server);
	}
	strings_free(&library.servers);
	library.servers = kept;
}

static char *fetch(const struct search *search, struct diagnostics *diagnostics, struct query query)
{
	char *path = NULL;
	int error = ENOSYS;

	if (search->is_archive_only || !*query.id)
		return NULL;
	pthread_mutex_lock(&library.lock);
	if (!library.tried)
		load_library();
	if (library.client && library.servers.count)
		error = ask(NULL, query, &path);
	if (is_silence(error))
		drop_silent_servers(diagnostics, error);
	pthread_mutex_unlock(&library.lock);
	return error ? NULL : path;
}

#else

static char *fetch(const struct search *search, struct diagnostics *diagnostics, struct query query)
{
	(void)search, (void)diagnostics, (void)query;
	return NULL;
}

#endif

char *debuginfod_fetch(const struct search *search, struct diagnostics *diagnostics,
		       enum fetch_kind kind, const char *id)
{
	return fetch(search, diagnostics, (struct query){ kind, id, NULL });
}

char *debuginfod_fetch_source(const struct search *search, struct diagnostics *diagnostics,
			      const char *id, const char *file)
{
	return *file == '/' ? fetch(search, diagnostics, (struct query){ .id = id, .source = file })
			    : NULL;
}
