// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens every file that a recording leads to, and protects it from being replaced by an output. It
 * lists the files that a result came to depend on, which are what an archive packs. Any thread may
 * use it.
 */
#pragma once

#include "format/io/input.h"
#include "format/perf/build_id.h"
#include "util/system/locate/sharing.h"

enum file_role {
	/* These belong to a mapped object. */
	FILE_BINARY,
	FILE_VDSO,
	FILE_VMLINUX,
	FILE_DEBUG,
	FILE_SUPPLEMENT, /* the part that dwz took out of several debug files */
	FILE_SPLIT,	 /* a .dwo file */
	/* These belong to a process. */
	FILE_DUMP,
	FILE_PERF_MAP,
	/* These have no owner. A search finds each again at its `name` below the symfs. */
	FILE_SCRIPT, /* one that has a source map */
	FILE_SOURCE_MAP,
	FILE_SOURCE,
};

struct used_file {
	enum file_role role;
	uint32_t owner; /* its object's number, or its process's pid */
	/*
	 * The name by which the recording, or the file that led to this one, refers to it; or NULL.
	 */
	const char *name;
	const char *path; /* where it is now; NULL for a binary that was not found */
	struct build_id wanted_id, id;
	bool is_replaced; /* it is not the inode that was mapped, and there is no id to check */
	/* The bytes that were read, for a file that may have changed since. Else NULL. */
	const struct input *content;
	/*
	 * Set if the file is known to be one of several inodes that had the same path; see
	 * inode_name().
	 */
	const char *inode_name;
};

struct used_files {
	const struct used_file *items;
	size_t count;
};

/* Both must outlive the locator. `recording` is NULL for an input that is a profile. */
struct locator *locator_new(const struct search *search, const struct perf_file *recording);
void locator_free(struct locator *locator);
const struct search *locator_search(const struct locator *locator);

/* Looks for the files that `pjit record` has kept. Call it once the recording is open. */
void locator_find_kept(struct locator *locator);
/* Where the kept copy of a recorded path is, or NULL if there is none. Allocates. */
char *locator_kept_copy(const struct locator *locator, const char *path);

/* Whether the file failed for want of rights or by an I/O error, not by being absent or wrong. */
static inline bool is_unreadable(const struct error *err)
{
	return err->finding == FINDING_FILE_DENIED || err->finding == FINDING_FILE_UNREADABLE;
}

/* Opens a regular file, if the search may read it. Returns -1 on failure; see is_unreadable(). */
int locator_open(struct locator *locator, const char *path, struct stat *status, struct error *err);
MUST_CHECK bool locator_read(struct locator *locator, struct input *input, const char *path,
			     struct error *err);
/*
 * Whether the file's content may go into an output; see sharing.h. It raises a finding that names
 * either the directory that the file is taken from, or the file that is left out.
 */
bool locator_may_share(struct locator *locator, const char *path, enum file_content content,
		       struct diagnostics *diagnostics);

/* Notes that a result depends on the file. The strings are copied. */
void locator_use(struct locator *locator, struct used_file file);
/*
 * Returns the used files sorted by owner and then role, so the order does not depend on threads.
 * Call it only when no task is running.
 */
struct used_files locator_used(struct locator *locator);
