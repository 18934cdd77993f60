// SPDX-License-Identifier: GPL-2.0-only
/* An object's first stage: finding the file that was recorded, and no other. */
#pragma once

#include "util/symbols/object/private.h"

/* These fill object->file if a path has the recorded file, and otherwise set its `failure`. */
bool try_binary(struct object *object, const char *path);
bool try_binaries(struct object *object, const struct strings *paths);

/* The same, if the path leads to the very inode that was mapped. Notes no failure. */
bool try_mapped_inode(struct object *object, const char *path);

/* Warns if the file that was found may be the wrong one, and returns whether it did. */
bool warn_if_file_may_differ(const struct object *object);

/*
 * These add paths where the object's file may be. `cached_as` is the file's name in a directory of
 * perf's cache.
 */
void add_recorded_path(const struct object *object, struct strings *paths);
void add_paths_by_name(const struct object *object, struct strings *paths);
void add_paths_by_id(const struct object *object, const char *cached_as, struct strings *paths);

void object_file_free(struct object_file *file);

/* The texts that a recorded id may have in a path: an old perf padded short ones with zeros. */
void build_id_spellings(const struct build_id *id, struct strings *spellings);

/* Where the file was recorded: below --symfs, and without " (deleted)". Allocates. */
char *object_recorded_path(const struct object *object);
/*
 * Returns the path below an archive's root for a file whose recorded path other files had too.
 * Allocates.
 */
char *inode_name(const struct object *object);
