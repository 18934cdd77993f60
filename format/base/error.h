// SPDX-License-Identifier: GPL-2.0-only
/* Why an operation failed. The caller owns it, so failing allocates nothing. */
#pragma once

#include "format/base/compiler.h"

enum finding_id {
	FINDING_NONE,
#define FINDING(name, ...) FINDING_##name,
#include "format/base/findings.def"
#undef FINDING
	FINDING_COUNT
};

#define NO_OFFSET UINT64_MAX

/* Where in the input something is. */
struct place {
	const char *file;
	uint64_t offset;
};

static inline struct place whole_file(const char *file)
{
	return (struct place){ file, NO_OFFSET };
}

struct error {
	enum finding_id finding; /* none unless the input is at fault */
	int system_error;	 /* an errno, or 0 */
	uint64_t offset;
	char file[1024]; /* may be empty */
	char text[512];
};

/* Each fills *err and returns false, so that a caller can return the call itself. */
PRINTF_LIKE(2, 3) bool fail(struct error *err, const char *format, ...);
PRINTF_LIKE(4, 5)
bool fail_at(struct error *err, enum finding_id finding, struct place place, const char *format,
	     ...);

/* "cannot ACTION: " and errno's text. */
bool fail_errno(struct error *err, const char *file, const char *action);
