// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/naming/resolve.h"

#include <inttypes.h>

#include "format/base/pool.h"
#include "format/base/strings.h"
#include "format/base/table.h"
#include "format/io/path.h"
#include "util/symbols/naming/names.h"
#include "util/symbols/naming/owner.h"

#define MOST_LISTED 6

/* All the tiers, overloads and instances of a template that one definition in a file gives. */
struct candidate {
	struct candidate_key {
		const char *plain, *file; /* `file` has no directory, and may be NULL */
		uint64_t line;
	} key;
	bool is_exact;
	bool is_script; /* JavaScript, where a name says little without its place */
	enum owner owner;
};

struct candidates {
	TABLE(struct candidate) all;
	struct pool strings;
	struct buffer text;
};

static void candidates_free(struct candidates *candidates)
{
	table_free(&candidates->all);
	pool_free(&candidates->strings);
	buffer_free(&candidates->text);
}

static struct candidate_key key_of(struct candidates *candidates,
				   const struct definition *definition)
{
	candidates->text.size = 0;
	func_put_plain(definition->func, &candidates->text);
	return (struct candidate_key){
		pool_string(&candidates->strings, buffer_terminated(&candidates->text)),
		definition->at.file
			? pool_string(&candidates->strings, path_name(definition->at.file))
			: NULL,
		definition->at.line,
	};
}

/* `given` may be NULL. */
static void gather(struct candidates *candidates, const struct code *code, const char *given)
{
	/* By definition. In a merged or imported profile, the tiers of a function share one. */
	VECTOR(struct source) last_seen = { 0 };

	for (uint32_t location = 0; location < code_location_count(code); location++) {
		const struct function *function = code_function_at(code, location);
		struct source holder = code_holder(code, location);
		struct sources sources = code_sources(code, location);

		if (!sources.count)
			sources = (struct sources){ &holder, 1 };
		vector_each(source, &sources) {
			const struct definition *definition =
				code_definition(code, source->definition);
			struct source *seen = vector_slot(&last_seen, source->definition);

			if (!definition->func || (seen->definition && seen->name == source->name))
				continue;
			*seen = *source;

			struct candidate *candidate =
				table_get(&candidates->all, key_of(candidates, definition));

			candidate->is_exact |=
				given && source_is_named(code, function, source, given);
			candidate->owner = source_owner(code, function, source);
			candidate->is_script =
				function->key.kind == CODE_JIT && definition->at.column;
		}
	}
	vector_free(&last_seen);
}

static char *unique_name(const struct candidates *candidates, struct candidate_key key)
{
	bool needs_file = false, needs_line = false;

	vector_each(other, &candidates->all) {
		if (other->key.plain != key.plain || !key.file || !other->key.file)
			continue;
		needs_file |= other->key.file != key.file;
		needs_line |=
			other->key.file == key.file && key.line && other->key.line != key.line;
	}
	if (needs_line)
		return must_format("%s:%" PRIu64 ":%s", key.file, key.line, key.plain);
	return needs_file ? must_format("%s:%s", key.file, key.plain) : must_strdup(key.plain);
}

/* Whether `tail` is all of `name`, or its last parts. */
static bool is_tail_of(const char *name, const char *tail)
{
	size_t start = strlen(name) - min_u64(strlen(name), strlen(tail));

	return *tail && !strcmp(name + start, tail) && (!start || strchr(":./+$", name[start - 1]));
}

/* What a name says once the decorations of pjit's tables are off. */
struct request {
	char *plain;
	char *file; /* may be NULL */
	uint64_t line;
};

static void request_free(struct request *request)
{
	free(request->plain);
	free(request->file);
}

/* Cuts ":LINE" and ":LINE:COLUMN" off `place`, and returns the line, or 0. */
static uint64_t cut_line(char *place)
{
	uint64_t line = 0;

	for (char *colon; (colon = strrchr(place, ':')) && colon[1] &&
			  !colon[1 + strspn(colon + 1, "0123456789")];
	     *colon = 0)
		line = strtoull(colon + 1, NULL, 10);
	return line;
}

static void cut_out(char *text, const char *part)
{
	char *found = strstr(text, part);

	if (found)
		memmove(found, found + strlen(part), strlen(found + strlen(part)) + 1);
}

/* Takes "NAME", "NAME FILE:LINE", "NAME at FILE:LINE", "NAME (OBJECT)", "FILE:NAME" and
 * "FILE:LINE". */
static struct request parse_request(const char *given)
{
	SCOPED_FREE char *copy = must_strdup(given);
	SCOPED(buffer) plain = { 0 };
	struct request request = { 0 };
	char *name = copy, *last, *colon;

	cut_out(name, " (uncertain)");
	cut_out(name, " (inferred)");
	while ((last = strrchr(name, ' ')) && last[1] == '(' && ends_with(last, ")"))
		*last = 0;
	last = strrchr(name, ' ');
	colon = strchr(name, ':');
	if (last && ((strpbrk(last, ".:") && !strstr(last, "::") && !strpbrk(last, "<>()")) ||
		     (last[1] == '<' && ends_with(last, ">") && !strchr(last, ',')))) {
		request.line = cut_line(last);
		request.file = must_strdup(path_name(last + 1));
		*(last - (last - name >= 3 && starts_with(last - 3, " at") ? 3 : 0)) = 0;
	} else if (colon && colon[1] != ':' && memchr(name, '.', colon - name)) {
		*colon = 0;
		request.file = must_strdup(path_name(name));
		request.line = strtoull(colon + 1, &name, 10);
		name += *name == ':';
	}
	/* A tier's sign, as in "JS:*total", and the dots that stand for namespaces. */
	name += starts_with(name, "JS:") ? strlen("JS:") + strspn(name + strlen("JS:"), "~^+*'")
					 : strspn(name, ".");
	func_put_plain(name, &plain);
	request.plain = must_strdup(buffer_terminated(&plain));
	return request;
}

static bool fits(const struct candidate *candidate, const struct request *request, bool by_line)
{
	struct candidate_key key = candidate->key;

	if (request->file && key.file && strcmp(key.file, request->file) != 0)
		return false;
	if (!*request->plain)
		return request->line && key.file && key.line == request->line;
	return is_tail_of(key.plain, request->plain) && (!by_line || key.line == request->line);
}

static int compare_owners(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return compare_u64(a->owner, b->owner) ?: strcmp(a->key.file ?: "", b->key.file ?: "") ?: compare_u64(a->key.line, b->key.line) ?: strcmp(a->key.plain, b->key.plain);
}

/* Lists the name of each candidate that fits `request`; without one, of each script that
 * `is_exact`. */
static void list_fitting(const struct candidates *candidates, const struct request *request,
			 bool by_line, struct strings *names)
{
	vector_each(candidate, &candidates->all) {
		if (names->count > MOST_LISTED ||
		    !(request ? fits(candidate, request, by_line)
			      : candidate->is_exact && candidate->is_script))
			continue;

		SCOPED_FREE char *name = unique_name(candidates, candidate->key);
		bool is_listed = false;

		vector_each(other, names)
			is_listed |= !strcmp(*other, name);
		if (!is_listed)
			strings_add(names, "%s", name);
	}
}

char *code_resolve_name(const struct code *code, const char *given, const char *input,
			struct error *err)
{
	SCOPED(candidates) candidates = { 0 };
	SCOPED(request) request = parse_request(given);
	SCOPED(strings) names = { 0 };
	SCOPED(buffer) list = { 0 };
	bool has_exact = false;

	gather(&candidates, code, given);
	vector_sort(&candidates.all, compare_owners);
	vector_each(candidate, &candidates.all)
		has_exact |= candidate->is_exact;
	/* Functions of scripts often share a name, and then have nothing to do with each other. */
	list_fitting(&candidates, has_exact ? NULL : &request, request.line != 0, &names);
	/* A call path gives the line of a call, and not that of the definition. */
	if (!has_exact && !names.count)
		list_fitting(&candidates, &request, false, &names);
	if (names.count <= 1)
		return must_strdup(names.count && !has_exact ? names.items[0] : given);
	for (size_t i = 0; i < names.count; i++)
		buffer_printf(&list, i < MOST_LISTED ? " '%s'" : " and more", names.items[i]);
	fail_at(err, FINDING_NONE, whole_file(input),
		"'%.100s' fits several functions; name one of%s", given, buffer_terminated(&list));
	return NULL;
}

char *code_unique_name(const struct code *code, const struct definition *definition)
{
	SCOPED(candidates) candidates = { 0 };

	gather(&candidates, code, NULL);
	return unique_name(&candidates, key_of(&candidates, definition));
}
