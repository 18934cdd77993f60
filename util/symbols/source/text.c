// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/source/text.h"

#include <unistd.h>

#include "format/io/path.h"
#include "format/io/protected.h"
#include "format/sourcemap/script.h"
#include "format/sourcemap/url.h"
#include "util/system/locate/debuginfod.h"

/* Compilers end a line at LF, CRLF or a lone CR. JavaScript has two more line breaks. */
static void split_lines(struct source_text *text, struct cursor bytes, bool is_script)
{
	cursor_skip_byte_order_mark(&bytes);
	while (bytes.left) {
		struct cursor rest = bytes;

		while (rest.left &&
		       !(line_break_size(rest) && (is_script || byte_at(rest, 0) < 0x80)))
			cursor_skip(&rest, 1);
		vector_push(&text->lines, cursor_take(&bytes, bytes.left - rest.left));
		cursor_skip(&bytes, line_break_size(bytes));
	}
}

static bool is_script(const char *path)
{
	static const char *const endings[] = { ".js", ".mjs", ".cjs", ".jsx",
					       ".ts", ".mts", ".cts", ".tsx" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (ends_with(path, endings[i]))
			return true;
	}
	return false;
}

/* A binary file, or one in UTF-16, soon has a NUL. */
static bool is_text(const struct input *input)
{
	return input->size <= LARGEST_SCRIPT && !memchr(input->data, 0, min_u64(input->size, 4096));
}

static bool read_text(struct source_text *text, struct locator *locator, const char *path,
		      enum source_origin origin, struct diagnostics *diagnostics)
{
	struct error err;
	struct stat status;
	int fd = locator_open(locator, path, &status, &err);

	if (fd < 0)
		return false;

	/* What a debuginfod server gives out is public to its users. */
	bool may_share = origin == SOURCE_FETCHED ||
			 locator_may_share(locator, path, CONTENT_TEXT, diagnostics);
	bool ok = may_share && input_map(&text->input, path, fd, status.st_size, &err);

	close(fd);
	text->is_withheld |= !may_share;
	if (!ok || !is_text(&text->input)) {
		input_free(&text->input);
		return false;
	}
	text->origin = origin;
	if (origin != SOURCE_FETCHED)
		text->modified = status.st_mtim;
	return true;
}

/* A file: URL becomes its path. Allocates. */
static char *path_of_source(const char *file)
{
	return (starts_with(file, "file:") ? script_path(file) : NULL) ?: must_strdup(file);
}

/* The JVM names a source by its package alone. Maven and Gradle keep packages in these places. */
static const char *const package_roots[] = { "src/main/java", "src/test/java", "src/main/kotlin",
					     "src/main/scala" };

static void add_recorded_paths(const struct search *search, const char *path, struct strings *paths)
{
	SCOPED_FREE char *rooted = rooted_path(path);

	if (*search->symfs)
		vector_push(paths, path_join(search->symfs, rooted));
	if (search->is_archive_only)
		return;
	strings_add(paths, "%s", path);
	for (size_t i = 0; *path != '/' && i < ARRAY_SIZE(package_roots); i++)
		vector_push(paths, path_join(package_roots[i], path));
}

/* "/build/app/src/a.c" may be DIR/build/app/src/a.c, DIR/app/src/a.c, DIR/src/a.c or DIR/a.c. */
static void add_paths_in_directories(const struct search *search, const char *path,
				     struct strings *paths)
{
	SCOPED_FREE char *rooted = rooted_path(path);

	for (const char *end = rooted; end; end = strchr(end + 1, '/')) {
		vector_each(directory, &search->source_dirs)
			vector_push(paths, path_join(*directory, end));
	}
}

void source_text_protect(const struct search *search, const char *file)
{
	SCOPED_FREE char *path = path_of_source(file);
	SCOPED(strings) paths = { 0 };

	add_recorded_paths(search, path, &paths);
	add_paths_in_directories(search, path, &paths);
	vector_each(candidate, &paths) {
		SCOPED_FREE char *map = must_format("%s.map", *candidate);

		protect_path(*candidate);
		protect_path(map);
	}
}

/* Reads the first file that it can, of those that `origin` stands for. */
static bool read_from(struct source_text *text, struct locator *locator, const char *path,
		      enum source_origin origin, const struct source_request *request)
{
	const struct search *search = locator_search(locator);
	SCOPED(strings) paths = { 0 };
	char *fetched = origin == SOURCE_FETCHED && request->build_id
				? debuginfod_fetch_source(search, request->diagnostics,
							  request->build_id, path)
				: NULL;

	if (fetched)
		vector_push(&paths, fetched);
	if (origin == SOURCE_AS_RECORDED) {
		char *kept = locator_kept_copy(locator, path);

		if (kept)
			vector_push(&paths, kept);
		add_recorded_paths(search, path, &paths);
	}
	if (origin == SOURCE_IN_DIRECTORY)
		add_paths_in_directories(search, path, &paths);
	vector_each(candidate, &paths) {
		if (read_text(text, locator, *candidate, origin, request->diagnostics))
			return true;
	}
	return false;
}

/* An archive keeps no times. Its manifest lists the sources that were newer when it was packed. */
static bool is_newer(const struct source_text *text, const struct search *search,
		     const char *rooted, const char *compiled)
{
	struct stat status;

	vector_each(listed, &search->replaced) {
		if (text->origin == SOURCE_AS_RECORDED && !strcmp(*listed, rooted))
			return true;
	}
	if (search->is_archive_only || !compiled || stat(compiled, &status))
		return false;
	return text->modified.tv_sec != status.st_mtim.tv_sec
		       ? text->modified.tv_sec > status.st_mtim.tv_sec
		       : text->modified.tv_nsec > status.st_mtim.tv_nsec;
}

bool source_text_find(struct source_text *text, struct locator *locator,
		      struct source_request request)
{
	struct cursor content;
	const char *map =
		request.maps ? source_maps_content(request.maps, request.file, &content) : NULL;

	*text = (struct source_text){ .origin = SOURCE_IN_MAP };
	if (map && locator_may_share(locator, map, CONTENT_TEXT, request.diagnostics)) {
		split_lines(text, content, true);
		return true;
	}
	text->is_withheld = map;

	SCOPED_FREE char *path = path_of_source(request.file);
	SCOPED_FREE char *rooted = rooted_path(path);

	if (!read_from(text, locator, path, SOURCE_AS_RECORDED, &request) &&
	    !read_from(text, locator, path, SOURCE_IN_DIRECTORY, &request) &&
	    !read_from(text, locator, path, SOURCE_FETCHED, &request))
		return false;
	/*
	 * Another copy of the file could be used, so withdraw the warning that the file is left
	 * out.
	 */
	if (text->is_withheld)
		diagnostics_withdraw(request.diagnostics, FINDING_FILE_WITHHELD, path);

	/* If the file at the recorded path has changed, prefer a copy in a --source-dir. */
	const struct search *search = locator_search(locator);
	bool is_stale = is_newer(text, search, rooted, request.compiled);
	struct source_text named = { 0 };

	if (is_stale && text->origin == SOURCE_AS_RECORDED &&
	    read_from(&named, locator, path, SOURCE_IN_DIRECTORY, &request)) {
		source_text_free(text);
		*text = named;
		is_stale = is_newer(text, search, rooted, request.compiled);
	}
	split_lines(text, input_cursor(&text->input, false), is_script(path));

	text->is_stale = is_stale;
	if (is_stale)
		diagnose(request.diagnostics, FINDING_SOURCE_CHANGED, whole_file(text->input.name),
			 "it is newer than %s", path_name(request.compiled ?: "its code"));
	locator_use(locator, (struct used_file){ .role = FILE_SOURCE,
						 .is_replaced = is_stale,
						 .name = rooted,
						 .path = text->input.name });
	return true;
}

void source_text_free(struct source_text *text)
{
	vector_free(&text->lines);
	input_free(&text->input);
}
