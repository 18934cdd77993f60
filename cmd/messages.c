// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/messages.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

#include "cmd/screen.h"
#include "cmd/watcher.h"
#include "format/base/escape.h"
#include "format/io/path.h"
#include "util/analysis/bundle/bundle.h"
#include "util/analysis/query/wrap.h"

/* A recording from another machine can lack hundreds of files. */
#define FILES_NAMED 3

struct diagnostics diagnostics = DIAGNOSTICS_INIT;
bool be_verbose, be_quiet, be_strict;
/* A directory, then the archive that was unpacked into it, and so on. */
static struct strings unpacked;

const struct option_spec message_options[] = {
	{ 'v', "verbose", NULL, "also show notes, and what was done", option_flag, &be_verbose },
	{ 'q', "quiet", NULL, "show no warnings", option_flag, &be_quiet },
	{ 0, "strict", NULL, "exit with 1 if there is a warning", option_flag, &be_strict },
	{ 0 },
};

void say(const char *format, ...)
{
	SCOPED(buffer) line = { 0 };
	SCOPED(buffer) lines = { 0 };
	char text[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	buffer_text(&line, "pjit: ");
	buffer_visible(&line, text);
	wrap_lines(&lines, (const char *)line.data, line.size, screen_given_width());
	watcher_hide_progress();
	fprintf(stderr, "%s\n", buffer_terminated(&lines));
}

void show_as_members(const char *directory, const char *archive)
{
	strings_add(&unpacked, "%s", directory);
	strings_add(&unpacked, "%s", archive);
}

char *shown_path(const char *path)
{
	size_t at = 0;

	while (at < unpacked.count && !starts_with(path, unpacked.items[at]))
		at += 2;

	SCOPED_FREE char *member =
		at < unpacked.count ? bundle_member_name(path + strlen(unpacked.items[at])) : NULL;

	return member ? must_format("%s(%s)", unpacked.items[at + 1], member) : must_strdup(path);
}

void buffer_finding(struct buffer *b, const struct finding *finding)
{
	if (*finding->file) {
		SCOPED_FREE char *file = shown_path(finding->file);

		buffer_visible(b, file);
		buffer_text(b, ": ");
	}
	if (finding->offset != NO_OFFSET)
		buffer_printf(b, "offset 0x%" PRIx64 ": ", finding->offset);
	buffer_visible(b, finding->text);
	if (finding->count > 1)
		buffer_printf(b, " (%" PRIu64 " times)", finding->count);
}

static void say_finding(const char *label, const struct finding *finding, bool with_remedy)
{
	SCOPED(buffer) line = { 0 };

	buffer_finding(&line, finding);
	if (with_remedy && finding->id)
		buffer_printf(&line, "; %s", finding_kinds[finding->id].remedy);
	say("%s%s", label, buffer_terminated(&line));
}

/* Returns whether there was a warning. */
static bool say_findings(void)
{
	struct finding **findings = diagnostics.findings.items;
	size_t count = diagnostics.findings.count;
	bool any = false;

	diagnostics_sort(&diagnostics);
	for (size_t first = 0, end = 0; first < count; first = end) {
		bool is_warning = finding_kinds[findings[first]->id].visibility == SHOW_ALWAYS;
		const char *label = is_warning ? "warning: " : "note: ";

		while (end < count && findings[end]->id == findings[first]->id)
			end++;
		any |= is_warning;
		if (be_quiet || (!is_warning && !be_verbose))
			continue;

		size_t named =
			be_verbose || end - first <= FILES_NAMED + 1 ? end - first : FILES_NAMED;

		for (size_t i = 0; i < named; i++)
			say_finding(label, findings[first + i], !i);
		if (first + named < end)
			say("%slikewise for %zu more files; -v names them", label,
			    end - first - named);
	}
	return any;
}

void say_file_origins(const char *what)
{
	SCOPED(buffer) directories = { 0 };

	diagnostics_sort(&diagnostics);
	vector_each(finding, &diagnostics.findings) {
		if ((*finding)->id == FINDING_FILE_ORIGIN)
			buffer_printf(&directories, "%s%s", directories.size ? ", " : "",
				      (*finding)->file);
	}
	if (directories.size && !be_quiet)
		say("%s from %s; %s", what, buffer_terminated(&directories),
		    finding_kinds[FINDING_FILE_ORIGIN].remedy);
}

static struct buffer last_words;
static FILE *last_words_stream;

void print_on_success(struct buffer *text, FILE *stream)
{
	last_words = *text;
	last_words_stream = stream;
	*text = (struct buffer){ 0 };
}

enum exit_status conclude(bool ok, const struct error *err)
{
	struct error failure;

	watcher_hide_progress();
	if (ok && last_words.size &&
	    (!fwrite(last_words.data, last_words.size, 1, last_words_stream) ||
	     fflush(last_words_stream))) {
		ok = fail_errno(&failure, "standard output", "write");
		err = &failure;
	}
	buffer_free(&last_words);
	/* The reader of the output has closed the pipe because it has seen enough. */
	if (!ok && err->system_error == EPIPE) {
		if (!be_strict)
			return STATUS_DONE;
		ok = true;
	}

	bool warned = say_findings();

	if (!ok)
		say_finding("",
			    &(struct finding){ err->finding, (char *)err->file, err->offset,
					       (char *)err->text, 1 },
			    true);
	diagnostics_free(&diagnostics);
	return ok && !(warned && be_strict) ? STATUS_DONE : STATUS_FAILED;
}
