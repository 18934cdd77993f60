// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which function a source position belongs to. No dump says what was inlined where, but each piece
 * of code lists positions, and a function's own code shows which are its own: it claims them. This
 * is the index of those claims for a whole dump. What a position is, is up to the runtime.
 */
#pragma once

#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/jit/lines.h"

/* More functions than this at one position tell nothing, and would only cost time. */
#define MOST_CLAIMS 512

/* A function, however often it was compiled. */
struct claimant {
	const char *name; /* without a tier */
	struct jit_file_name file;
	uint32_t file_id; /* equal for equal files; 0 if it is unknown */
	uint64_t start;	  /* its first position */
	uint32_t version_count, claim_count;
	bool is_exact; /* it claims all its own positions, and no others */
};

struct claim {
	uint32_t claimant;
	uint32_t next; /* the one before it on the same position, plus 1 */
};

struct claims {
	struct pool names, files;
	VECTOR(struct claimant) claimants; /* numbered like `names` */
	VECTOR(struct claim) all;
	TABLE(struct {
		uint64_t key;
		uint32_t latest; /* in `all`, plus 1 */
		uint32_t count;
	}) positions;
	uint32_t *by_code; /* the claimant of each code whose runtime makes claims */
};

/* Built at the first call, by any thread. It lives as long as the listing. */
const struct claims *claims_of(const struct jit_listing *listing);

static inline const struct claimant *claimant_of(const struct claims *claims,
						 const struct jit_code *code)
{
	return &claims->claimants.items[claims->by_code[code - code->listing->codes.items]];
}

/* The claims on a position, as a list. NULL if there are none, or too many. */
const struct claim *claims_on(const struct claims *claims, uint64_t position);
bool claims_are_too_many(const struct claims *claims, uint64_t position);

static inline const struct claim *claim_next(const struct claims *claims, const struct claim *claim)
{
	return claim->next ? &claims->all.items[claim->next - 1] : NULL;
}

static inline const struct claimant *claim_owner(const struct claims *claims,
						 const struct claim *claim)
{
	return &claims->claimants.items[claim->claimant];
}

bool claims_include(const struct claims *claims, const struct claim *list,
		    const struct claimant *claimant);

/* For building. */
void claims_set_file(struct claims *claims, struct claimant *claimant, struct jit_file_name file);
void claims_add(struct claims *claims, struct claimant *claimant, uint64_t position);
