// SPDX-License-Identifier: GPL-2.0-only
/*
 * Adds samples to a profile on another thread, in their order. Until it is drained, only the
 * profile's code table may be used.
 */
#pragma once

#include "util/profile/profile.h"
#include "util/task/workers.h"

struct counter;

struct counter *counter_new(struct profile *profile, struct workers *workers);
void counter_add(struct counter *counter, const struct named_sample *sample);
void counter_drain(struct counter *counter);
void counter_free(struct counter *counter);
