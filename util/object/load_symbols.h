// SPDX-License-Identifier: GPL-2.0-only
/* An object's second stage: its names, from every source that has some. */
#pragma once

#include "util/object/object.h"

void load_symbols(struct object *object);
void object_symbols_free(struct object_symbols *symbols);
