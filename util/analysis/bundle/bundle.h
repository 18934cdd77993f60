// SPDX-License-Identifier: GPL-2.0-only
/* A recording with every file that it needs, as a tar with zstd. pjit-archive(1) has the layout. */
#pragma once

#include "format/base/pool.h"
#include "format/io/output.h"
#include "util/replay/session/session.h"

#define BUNDLE_FORMAT "pjit-archive"
#define BUNDLE_VERSION 1

/* The limits that the reader enforces, and that the writer therefore keeps to. */
#define LARGEST_MANIFEST (16 * MIB)
#define ENTRY_COST 4096 /* what a file or a directory takes on disk, however empty */

#define MEMBER_MANIFEST "manifest.json"
#define MEMBER_RECORDING "perf.data"
#define MEMBER_KALLSYMS "kallsyms"
#define MEMBER_VMLINUX "vmlinux"
#define MEMBER_ROOT "root"
#define MEMBER_CACHE "cache"
#define MEMBER_JIT "jit"

/* Starts zeroed. */
struct unpacked_bundle {
	char *name;
	char *directory;
	uint64_t packed_size; /* of the file that packed_unpack() was given; otherwise 0 */
	char *cache; /* the directory that a tar file of perf's build-id cache was unpacked into */
	struct strings paths; /* that the search refers to */
};

enum packing {
	PACKING_NONE,	/* this includes a pprof profile, whose reader expands it */
	PACKING_BUNDLE, /* by `pjit archive` */
	PACKING_OTHER,	/* gzip, xz, zstd, bzip2, tar or zip */
};

enum packing packing_of(const struct input *input);

/*
 * For PACKING_OTHER. Unpacks into a temporary directory, replaces `input` with the recording or
 * profile in it, and points `search` at that and at its dumps.
 */
MUST_CHECK bool packed_unpack(struct unpacked_bundle *archive, struct input *input,
			      struct search *search, struct error *err);

/*
 * If the search's cache is a tar file of `perf archive`, or there is no cache and such a file lies
 * beside the recording, this unpacks it and makes that the cache.
 */
MUST_CHECK bool packed_find_cache(struct unpacked_bundle *archive, struct search *search,
				  struct error *err);

/* Unpacks into a temporary directory, and confines `search` to that. */
MUST_CHECK bool bundle_unpack(struct unpacked_bundle *archive, const struct input *input,
			      struct search *search, struct error *err);

/* Removes the directory. */
void unpacked_bundle_free(struct unpacked_bundle *archive);

/*
 * A path without ".", ".." and needless slashes, the first included. Allocates. NULL if it is
 * empty, or if ".." would leave the directory that it starts with.
 */
char *bundle_member_name(const char *path);
