// SPDX-License-Identifier: GPL-2.0-only
/* An object's first stage: finding the file that was recorded, and no other. */
#pragma once

#include "util/object/private.h"

/* Each fills object->file if the path has that file, and else notes why not. */
bool try_binary(struct object *object, const char *path);
bool try_binaries(struct object *object, const struct strings *paths);

/* Places where it may be. `cached_as` is its name in a directory of perf's cache. */
void add_recorded_path(const struct object *object, struct strings *paths);
void add_paths_by_id(const struct object *object, const char *cached_as, struct strings *paths);

void object_file_free(struct object_file *file);

/* The texts that a recorded id may have in a path: an old perf padded short ones with zeros. */
void build_id_spellings(const struct build_id *id, struct strings *spellings);

/* Where the file was recorded: below --symfs, and without " (deleted)". Allocates. */
char *object_recorded_path(const struct object *object);
