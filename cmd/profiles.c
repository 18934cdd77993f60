// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/profiles.h"

#include "format/io/path.h"
#include "format/pprof/reader.h"
#include "util/analysis/filter/own.h"
#include "util/analysis/query/sort_fields.h"
#include "util/replay/session/survey.h"

struct strings input_paths;

// clang-format off
const struct option_spec several_inputs_options[] = {
	{ 'i', "input", "FILE...", "recordings, archives or profiles (default perf.data)",
	  option_input_list, &input_paths },
	THREADS_OPTION,
	{ 0 },
};
// clang-format on

static struct profile *load_session(struct session *session, struct loading *loading,
				    struct error *err)
{
	struct sort_keys *keys = loading->request.keys;

	loading->is_misused = loading->choose_keys && !loading->input_number &&
			      !loading->choose_keys(session, err);
	if (loading->is_misused)
		return NULL;
	/* Which labels a plugin adds is not known beforehand. */
	if (keys && choices.plugins.count)
		sort_fields_allow_labels(keys, session);
	loading->is_misused = keys && !sort_fields_check(keys, session, err);
	if (loading->is_misused)
		return NULL;

	if (loading->inspect)
		loading->inspect(loading->input_number, session);

	struct profile *profile = load_recording(session, &loading->request, err);

	if (profile && loading->snippets)
		snippets_gather(loading->snippets, profile, session_file(session)->name,
				session_locator(session), &diagnostics);
	if (!profile || !loading->output || survey_protect_files(session, loading->output, err))
		return profile;
	profile_free(profile);
	return NULL;
}

/* For an input that is a profile, and so has no session to find its files. */
static void visit_files(const struct profile *profile, const struct search *search,
			const struct loading *loading)
{
	struct locator *locator = locator_new(search, NULL);

	if (loading->snippets)
		snippets_gather(loading->snippets, profile, search->recording, locator,
				&diagnostics);
	if (loading->output && loading->output->existing.inode)
		survey_protect_code(profile_code(profile), locator);
	locator_free(locator);
}

static struct profile *load_fetched(struct loading *loading, struct error *err)
{
	struct fetched_input *fetched = &loading->fetched;
	const struct load_request *request = &loading->request;

	if (fetched->bytes.name && pprof_has_magic(&fetched->bytes)) {
		loading->has_met_profile = true;
		if (loading->inspect_profile &&
		    !loading->inspect_profile(loading->input_number, &fetched->bytes, err))
			return NULL;

		struct profile *profile = load_profile(&fetched->bytes, &fetched->options, request,
						       &diagnostics, err);

		if (profile)
			visit_files(profile, &fetched->options.search, loading);
		return profile;
	}
	fetched->options.prefetch = request->detail != DETAIL_FUNCTION ||
						    request->needs_some_lines ||
						    choices.plugins.count
					    ? PREFETCH_DEBUG_INFO
					    : PREFETCH_SYMBOLS;
	loading->session = open_fetched(fetched, err);
	return loading->session ? load_session(loading->session, loading, err) : NULL;
}

static void close_input(struct loading *loading)
{
	session_close(loading->session);
	fetched_input_free(&loading->fetched);
	loading->session = NULL;
	loading->fetched = (struct fetched_input){ 0 };
}

static void keep_own_code(struct profile *profile)
{
	/* The first input decides, so that all are comparable. */
	static enum owner widest;
	static bool is_decided;

	if (is_decided) {
		own_filter_profile_to(profile, widest);
		return;
	}
	is_decided = true;
	widest = own_filter_profile(profile);

	say_if_own_is_widened(widest);
}

static struct profile *load_with(const char *path, struct loading *loading, struct error *err)
{
	loading->request.choices = &choices;
	if (choices.shows_own)
		loading->request.detail = DETAIL_LINES;

	struct profile *profile =
		fetch_input(&loading->fetched, path, err) && plugins_start(&choices.plugins, err)
			? load_fetched(loading, err)
			: NULL;

	if (profile && choices.shows_own)
		keep_own_code(profile);
	if (profile && (choices.shows_own || choices.patterns.only_jit))
		profile_name_empty_stacks(profile);
	if (profile && loading->request.needs_some_lines)
		return profile;
	if (profile)
		code_set_line_finder(profile_edit_code(profile), NULL);
	close_input(loading);
	return profile;
}

/* Accepts NULL, and frees the profile if it fails. */
static struct profile *check_labels(struct profile *profile, struct loading *loading,
				    struct error *err)
{
	if (!profile || !loading->has_met_profile ||
	    load_resolve_label_keys(profile, loading->request.keys, err))
		return profile;
	loading->is_misused = true;
	profile_free(profile);
	return NULL;
}

struct profile *load_input(const char *path, struct loading *loading, struct error *err)
{
	return check_labels(load_with(path, loading, err), loading, err);
}

static struct profile *load_several(struct loading *loading, struct error *err)
{
	struct load_request *request = &loading->request;
	struct profile *merged = profile_new(request->keeps_timeline);
	bool ok = true;

	/* Each session is closed before the next is opened, so no line can be found later. */
	request->detail = request->needs_some_lines ? DETAIL_LINES : request->detail;
	request->needs_some_lines = false;
	for (size_t i = 0; ok && i < input_paths.count; i++) {
		loading->input_number = i;

		struct profile *one = load_with(input_paths.items[i], loading, err);

		ok = one && load_merge(merged, one, request, err) &&
		     (!loading->backlog || backlog_take(loading->backlog, merged, err));
		profile_free(one);
	}
	if (ok)
		return check_labels(merged, loading, err);
	profile_free(merged);
	return NULL;
}

struct profile *load_inputs(struct loading *loading, struct error *err)
{
	const char *only = input_paths.count ? input_paths.items[0] : "perf.data";
	struct profile *profile =
		input_paths.count > 1 ? load_several(loading, err) : load_input(only, loading, err);

	if (!profile || filters_finish(err))
		return profile;
	profile_free(profile);
	return NULL;
}

enum exit_status conclude_loading(struct loading *loading, bool ok, const struct error *err)
{
	close_input(loading);

	enum exit_status status = !ok && loading->is_misused ? usage_error("--sort: %s", err->text)
							     : conclude(ok, err);

	strings_free(&input_paths);
	search_free(&session_options.search);
	filters_free();
	return status;
}
