// SPDX-License-Identifier: GPL-2.0-only
/* --own: shows the user's own functions, and charges all other code to the line that called it. */
#pragma once

#include "util/model/profile/profile.h"

/* For one code table. It keeps the user's functions, and with OWNER_PACKAGE as `widest` the
 * packages' too. */
struct own_filter {
	struct stage stage;
	enum owner widest;
	struct code *code;
	struct numbers verdicts; /* by location: what takes its place, plus 1; 0 if not yet known */
	VECTOR(struct source) kept;
};

/* Its stage is for a command that makes no profile. */
struct own_filter own_filter_for(enum owner widest);
void own_filter_free(struct own_filter *filter);

/*
 * Hides all but the user's own code in a profile that has its lines, and returns OWNER_USER. If
 * that would leave next to nothing, it keeps packages too and returns OWNER_PACKAGE, or else hides
 * nothing and returns OWNER_PLATFORM.
 */
enum owner own_filter_profile(struct profile *profile);
/* Says why more than the user's own code is shown. */
const char *own_widening_reason(enum owner widest);
/* Like own_filter_profile(), for a further input, which must be filtered as the first was. */
void own_filter_profile_to(struct profile *profile, enum owner widest);

/* Gives each stack without frames one that is named after its category, such as "[gc]". */
void profile_name_empty_stacks(struct profile *profile);
