// SPDX-License-Identifier: GPL-2.0-only
/* An object's first stage: finding the file that was recorded, and no other. */
#pragma once

#include "util/object/object.h"

void find_binary(struct object *object);
void object_file_free(struct object_file *file);

/* The texts that a recorded id may have in a path: an old perf padded short ones with zeros. */
void build_id_spellings(const struct build_id *id, struct strings *spellings);

/* Where the file was recorded: below --symfs, and without " (deleted)". Allocates. */
char *object_recorded_path(const struct object *object);
