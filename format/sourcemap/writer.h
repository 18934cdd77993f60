// SPDX-License-Identifier: GPL-2.0-only
/* Writes source maps. */
#pragma once

#include "format/base/json.h"
#include "format/sourcemap/map.h"

/*
 * Writes the members of a map that has the positions of `map`, but no names and no source text.
 * Its sources are resolved against `base`, so it means the same wherever it is stored. Each line
 * costs a byte, so segments after `last_line` are left out.
 */
void source_map_put_positions(struct jsonw *w, const struct source_map *map, const char *base,
			      uint64_t last_line);
