// SPDX-License-Identifier: GPL-2.0-only
/* Copies locations from one table into another, so that equal ones become one. */
#pragma once

#include "util/code/code.h"

struct code_merger;

/* Only locations that came through the merger count as known to it. */
struct code_merger *code_merger_new(struct code *target);
void code_merger_free(struct code_merger *merger);

/*
 * Returns the location's number in the target. Two are equal if they are at the same offset in
 * the same function and have the same sources. The first one's address stays, since addresses
 * differ from run to run.
 */
uint32_t code_merge_location(struct code_merger *merger, const struct code *from, uint32_t number);
