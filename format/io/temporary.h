// SPDX-License-Identifier: GPL-2.0-only
/* Files and directories that must not outlive the run, however it ends. */
#pragma once

#include "format/base/error.h"

/* $TMPDIR, or /var/tmp: /tmp is often memory. */
const char *temporary_root(void);

/* These make PREFIX.tmp-XXXXXX, private to the user, and return its path; NULL on failure. */
char *temporary_file(const char *prefix, int *fd, struct error *err);
char *temporary_directory(const char *prefix, struct error *err);

/* Makes a symbolic link at exactly `path`, which must be free. Returns a copy of that, or NULL. */
char *temporary_link(const char *path, const char *target, struct error *err);

/* Returns -1 on failure. */
int temporary_nameless_file(struct error *err);

/* Removes the file or the whole directory, if it is still there, and frees `path`. */
void temporary_remove(char *path);

/* It is to stay after all. The caller frees `path`. */
void temporary_keep(const char *path);

/*
 * Between these, temporary_abandon_all() waits. They go around creating a file in a temporary
 * directory, and around renames that belong together. They nest.
 */
void temporary_lock(void);
void temporary_unlock(void);

/* Removes them all and keeps the lock, for a process that is about to end. */
void temporary_abandon_all(void);
