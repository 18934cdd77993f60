// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "format/base/buffer.h"

/*
 * Appends a function's name without the numbers that a compiler gives to lambdas, closures and
 * their like, since those change when another is added. Returns whether the name is one that many
 * functions of a file can have: such a one, or that of a function without a name.
 */
bool put_stable_name(const char *func, struct buffer *b);
