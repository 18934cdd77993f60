// SPDX-License-Identifier: GPL-2.0-only
/* From a file's bytes, gzipped or not, to its messages. */
#pragma once

#include "format/base/arena.h"
#include "format/io/input.h"
#include "format/pprof/messages.h"

/* The result lies in `arena`. NULL on failure. */
const struct profile_message *pprof_unpack(const struct input *input, struct arena *arena,
					   struct error *err);
