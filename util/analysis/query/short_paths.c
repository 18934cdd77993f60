// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/query/short_paths.h"

#include "format/base/table.h"
#include "format/io/path.h"

struct known_path {
	const char *key;
	char *plain; /* two spellings of one file are not two files */
	size_t length;
	const char *ending; /* in `plain`; NULL if the base name is enough */
};

struct short_paths {
	TABLE(struct known_path) all;
};

static void add(struct short_paths *paths, const char *path)
{
	struct known_path *known = path ? table_get(&paths->all, path) : NULL;

	if (!known || known->plain)
		return;
	known->plain = path_without_dot_dots(path + (starts_with(path, "./") ? 2 : 0));
	known->length = strlen(known->plain);
}

static size_t common_ending(const struct known_path *a, const struct known_path *b)
{
	size_t count = 0;

	while (count < a->length && count < b->length &&
	       a->plain[a->length - 1 - count] == b->plain[b->length - 1 - count])
		count++;
	return count;
}

/* Read backwards, with the slash first, so that those which end alike are neighbours. */
static int compare_endings(const void *left, const void *right)
{
	const struct known_path *a = *(struct known_path *const *)left,
				*b = *(struct known_path *const *)right;
	size_t common = common_ending(a, b);

	if (common == a->length || common == b->length)
		return compare_u64(a->length, b->length);

	uint8_t from_a = a->plain[a->length - 1 - common],
		from_b = b->plain[b->length - 1 - common];

	return compare_u64(from_a == '/' ? 0 : from_a, from_b == '/' ? 0 : from_b);
}

static void tell_apart(struct known_path *path, const struct known_path *other)
{
	size_t common = common_ending(path, other), start = path->length - common;

	if (strcmp(path_name(path->plain), path_name(other->plain)) != 0)
		return;
	while (start && path->plain[start - 1] != '/')
		start--;
	/* The part in which they differ must be there, though the other may only be longer. */
	if (start && start == path->length - common) {
		for (start--; start && path->plain[start - 1] != '/';)
			start--;
	}
	if (!path->ending || path->plain + start < path->ending)
		path->ending = path->plain + start;
}

static void choose_endings(struct short_paths *paths)
{
	VECTOR(struct known_path *) sorted = { 0 };

	vector_each(known, &paths->all)
		vector_push(&sorted, known);
	vector_sort(&sorted, compare_endings);
	for (size_t first = 0, end = 0; first < sorted.count; first = end) {
		while (end < sorted.count &&
		       !strcmp(sorted.items[first]->plain, sorted.items[end]->plain))
			end++;
		for (size_t i = first; i < end; i++) {
			if (first)
				tell_apart(sorted.items[i], sorted.items[first - 1]);
			if (end < sorted.count)
				tell_apart(sorted.items[i], sorted.items[end]);
		}
	}
	vector_free(&sorted);
}

struct short_paths *short_paths_new(const struct code *code)
{
	struct short_paths *paths = must_calloc(1, sizeof(*paths));
	const char *last_dso = NULL, *last_file = NULL;

	for (uint32_t i = 0; i < code_function_count(code); i++) {
		const struct function *function = code_function(code, i);

		if (function->key.dso != last_dso)
			add(paths, last_dso = function->key.dso);
		add(paths, code_definition(code, function->definition)->at.file);
	}
	for (uint32_t i = 0; i < code_location_count(code); i++) {
		struct sources sources = code_sources(code, i);

		vector_each(source, &sources) {
			if (source->at.file != last_file)
				add(paths, last_file = source->at.file);
			if (source->is_inlined)
				add(paths, code_definition(code, source->definition)->at.file);
		}
	}
	choose_endings(paths);
	return paths;
}

struct short_paths *short_paths_among(const char *const *list, size_t count)
{
	struct short_paths *paths = must_calloc(1, sizeof(*paths));

	for (size_t i = 0; i < count; i++)
		add(paths, list[i]);
	choose_endings(paths);
	return paths;
}

const char *short_paths_get(const struct short_paths *paths, const char *path)
{
	const struct known_path *known = paths ? table_find(&paths->all, path) : NULL;

	return known && known->ending && short_path(path) != path ? known->ending
								  : short_path(path);
}

void short_paths_free(struct short_paths *paths)
{
	vector_each(known, &paths->all)
		free(known->plain);
	table_free(&paths->all);
	free(paths);
}

void short_paths_put(const struct short_paths *paths, const char *path, struct buffer *b)
{
	buffer_text(b, !path ? UNKNOWN_NAME : paths ? short_paths_get(paths, path) : path);
}
