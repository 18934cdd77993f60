// SPDX-License-Identifier: GPL-2.0-only
/* Where to look for the files that a recording refers to. */
#pragma once

#include "format/base/strings.h"
#include "format/base/vector.h"

/* In a recording that is a directory. */
#define RECORDED_KCORE "kcore_dir/kcore"

struct search {
	const char *symfs;		/* "" for this machine's root */
	const char *kallsyms, *vmlinux; /* may be NULL */
	const char *cache;		/* perf's ~/.debug; may be NULL */
	const char *recording;		/* its path, or "-" */
	const char *kept; /* a directory of kept files, in place of the recording's; see kept.h */
	struct strings debug_dirs, jit_dirs, source_dirs;
	/*
	 * Set for an archive. The search then ignores this machine's files, so that the results are
	 * the same on every machine.
	 */
	bool is_archive_only;
	const char *archive; /* what `recording` was unpacked from, or NULL */
	struct strings
		replaced; /* recorded paths whose file had been replaced when it was packed */
};

/* Adds DIR/.build-id/XX/REST followed by `suffix`. */
void paths_add_by_id(struct strings *paths, const char *directory, const char *id,
		     const char *suffix);

/* The directories that were named, then the system's. */
void search_debug_roots(const struct search *search, struct strings *roots);

/* The --jit-dir directories, then that of the recording. */
void search_jit_roots(const struct search *search, struct strings *roots);

/*
 * Every path that is built from an input's content must pass this check. A search in an archive
 * reads only the archive and what the user has named.
 */
bool search_may_read(const struct search *search, const char *path);

/* Where the debug file with this id, in hexadecimal, may be. */
void search_debug_by_id(const struct search *search, const char *id, struct strings *paths);

/*
 * /proc/PID/root, if that process still runs and sees other files than pjit does. It may be another
 * process than the recorded one, so what is found there needs a check. Allocates; else NULL.
 */
char *search_container_root(const struct search *search, int32_t pid);

/* The copy has its own lists, but shares the other strings with `search`. */
struct search search_copy(const struct search *search);
void search_free(struct search *search);
