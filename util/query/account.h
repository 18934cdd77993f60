// SPDX-License-Identifier: GPL-2.0-only
/* What is missing from one event's samples, where, and why. */
#pragma once

#include "util/profile/profile.h"
#include "util/symbolize/symbolizer.h"

struct shortfall {
	struct shortfall_key {
		const char *dso;  /* pooled; NULL where nothing is mapped */
		uintptr_t reason; /* an enum stop, or an index into name_gaps */
	} key;
	uint64_t samples;
};

/* Starts zeroed. The lists are sorted, largest first. */
struct account {
	uint64_t samples, whole, named;
	bool has_call_chains;
	TABLE(struct shortfall) cut;	 /* by the object that the stack ends in */
	TABLE(struct shortfall) unnamed; /* by the object of the sampled address */
};

/* Why an address has no name. */
extern const struct stop_kind name_gaps[];

void account_fill(struct account *account, const struct profile *profile,
		  struct symbolizer *symbolizer, uint32_t event);
void account_free(struct account *account);
