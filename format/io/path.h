// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "format/base/strings.h"

/* The part after the last slash. */
const char *path_name(const char *path);

/* The same for display, except that "//anon" and "/memfd:name", which are no paths, stay whole. */
const char *short_path(const char *path);

/* What the kernel appends to the path of a file that is open but has no name any more. */
#define DELETED_MARK " (deleted)"

/* These allocate. */
char *path_without_deleted_mark(const char *path);
char *path_directory(const char *path);
char *path_join(const char *directory, const char *name);
char *path_without_end_slashes(const char *path); /* "/" stays */

/* Without its "dir/../" parts. Only for display: dir may be a symbolic link. Allocates. */
char *path_without_dot_dots(const char *path);

/* Resolves the directory but not the last part, which need not exist. NULL with errno set. */
char *path_absolute(const char *path);

/* Whether it begins with `directory`, and no ".." then climbs above that. Follows no link. */
bool path_stays_in(const char *path, const char *directory);

/* Makes the directories that lead to `path`, for the user alone. False with errno set. */
bool path_make_directories(const char *path);

/* What tells a file from all others, by whichever path it is reached. */
struct file_key {
	uint64_t device, inode;
};

/* False if the path leads nowhere. */
bool file_key_of(const char *path, struct file_key *key);
bool path_is_same_file(const char *a, const char *b);
