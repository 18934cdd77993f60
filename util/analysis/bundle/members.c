// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/bundle/members.h"

#include <errno.h>
#include <unistd.h>

#include "format/base/limits.h"
#include "format/io/path.h"
#include "format/io/temporary.h"

/*
 * Zeros become holes, which cost only time. So this many of them count as one byte against the
 * limit on expansion, and zeros at zstd's best ratio still pass.
 */
#define ZEROS_PER_BYTE 16

void unpacker_free(struct unpacker *u)
{
	if (u->reader)
		libarchive.read_free(u->reader);
	ZSTD_freeDStream(u->zstd);
	free(u->block);
	free(u->chunk);
}

char *bundle_member_name(const char *path)
{
	SCOPED(buffer) name = { 0 };

	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && starts_with(path, "..")) {
			const uint8_t *slash =
				name.size ? memrchr(name.data, '/', name.size) : NULL;

			if (!slash)
				return NULL;
			name.size = slash - name.data;
		} else if (length != 1 || *path != '.') {
			buffer_text(&name, name.size ? "/" : "");
			buffer_bytes(&name, path, length);
		}
	}
	return name.size ? must_strdup(buffer_terminated(&name)) : NULL;
}

bool unpacker_fail(const struct unpacker *u, struct error *err)
{
	return fail_at(err, FINDING_ARCHIVE, whole_file(u->input->name),
		       "not a sound archive: %s",
		       u->damage ?: libarchive.error_string(u->reader) ?: "its tar format is damaged");
}

static bool unpacker_refuse(const struct unpacker *u, const char *member, const char *why,
			    struct error *err)
{
	return fail_at(err, FINDING_ARCHIVE, whole_file(u->input->name), "member '%.300s' %s",
		       member, why);
}

bool unpacker_spend(struct unpacker *u, uint64_t cost, struct error *err)
{
	u->cost += cost;
	return u->cost <= limit_expansion(u->input->size) ||
	       fail_at(err, FINDING_LIMIT, whole_file(u->input->name),
		       "the archive expands more than %d times", LIMIT_EXPANSION_RATIO);
}

char *unpacker_path(const struct unpacker *u, const char *member)
{
	SCOPED_FREE char *enclosed = must_format("/%s/", member);
	SCOPED_FREE char *name = bundle_member_name(member);

	return name && *member != '/' && !strstr(enclosed, "/../") ? path_join(u->directory, name)
								   : NULL;
}

/* A directory that cannot be made is reported later, when its file cannot be created. */
bool unpacker_make_directories(struct unpacker *u, char *path, struct error *err)
{
	uint64_t made = 0;

	temporary_lock();
	for (char *slash = path + strlen(u->directory); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';

		int failure = mkdir(path, 0700) ? errno : 0;

		*slash = '/';
		made += !failure;
		if (failure && failure != EEXIST)
			break;
	}
	temporary_unlock();
	return unpacker_spend(u, made * ENTRY_COST, err);
}

static bool fail_to_create(const struct unpacker *u, const char *member, int cause,
			   struct error *err)
{
	if (cause == EEXIST || cause == ENOTDIR)
		return unpacker_refuse(u, member, "clashes with an earlier one", err);
	if (cause == ENAMETOOLONG)
		return unpacker_refuse(u, member, "has too long a name", err);
	return false;
}

static bool unpack_file(struct unpacker *u, const char *member, const char *path, struct error *err)
{
	SCOPED(output) out = { 0 };

	if (!output_create(&out, path, err))
		return fail_to_create(u, member, err->system_error, err);
	for (la_ssize_t size; (size = libarchive.read_data(u->reader, u->chunk, CHUNK_SIZE));) {
		if (size < 0)
			return unpacker_fail(u, err);

		bool is_hole =
			size == CHUNK_SIZE && cursor_is_zeros(cursor_over(u->chunk, size, false));

		if (!unpacker_spend(u, is_hole ? size / ZEROS_PER_BYTE : size, err))
			return false;
		if (is_hole)
			output_skip(&out, size);
		else
			output_write(&out, u->chunk, size);
		if (!output_check(&out, err))
			return false;
	}
	return output_commit(&out, err);
}

static bool unpack_link(struct unpacker *u, const char *member, const char *path,
			const char *earlier, struct error *err)
{
	SCOPED_FREE char *target = unpacker_path(u, earlier);
	struct stat status;

	if (!target || lstat(target, &status) || !S_ISREG(status.st_mode))
		return unpacker_refuse(u, member, "is a link to no earlier member", err);
	temporary_lock();

	bool ok = !link(target, path) || fail_errno(err, path, "create");

	temporary_unlock();
	return ok || fail_to_create(u, member, err->system_error, err);
}

bool unpack_member(struct unpacker *u, struct archive_entry *entry, struct error *err)
{
	const char *member = libarchive.entry_pathname(entry) ?: "",
		   *earlier = libarchive.entry_hardlink(entry);
	SCOPED_FREE char *path = unpacker_path(u, member);

	if (!path)
		return unpacker_refuse(u, member, "would lie outside the archive", err);
	if (!earlier && libarchive.entry_filetype(entry) != AE_IFREG)
		return unpacker_refuse(u, member, "is not a regular file", err);
	return unpacker_make_directories(u, path, err) &&
	       (earlier ? unpack_link(u, member, path, earlier, err)
			: unpack_file(u, member, path, err));
}
