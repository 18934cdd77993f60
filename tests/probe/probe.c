// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints what a library says, as lines of JSON, and findings on standard error.
 *
 *   probe maps [ROOT]        for lines of "p|f LINE COLUMN SCRIPT"; with ROOT the search is sealed
 *   probe source FILE ID
 *   probe disasm MACHINE ADDRESS FILE [START...]
 *   probe pprof FILE
 */
#include <jansson.h>
#include <stdio.h>

#include "format/pprof/reader.h"
#include "util/symbols/disasm/disasm.h"
#include "util/symbols/source/text.h"

#define I(number) ((json_int_t)(number))

static struct error err;

static void print(json_t *value)
{
	if (json_dumpf(value, stdout, JSON_ENCODE_ANY) || putchar('\n') < 0)
		abort();
	json_decref(value);
}

static void answer(struct source_maps *maps, char *question)
{
	char *rest = question + 1;
	uint32_t line = strtoul(rest, &rest, 10), column = strtoul(rest, &rest, 10);
	struct original_position found;

	rest[strcspn(rest, "\n")] = 0;
	if ((*question == 'f' ? source_maps_function : source_maps_position)(maps, rest + 1, line,
									     column, &found))
		print(json_pack("[sIIs?]", found.file, I(found.line), I(found.column), found.name));
	else
		print(json_null());
}

static bool probe_maps(const char *root)
{
	SCOPED_FREE char *recording = must_format("%s/perf.data", root ?: ".");
	struct search search = { .symfs = root ?: "",
				 .recording = recording,
				 .is_archive_only = root };
	struct locator *locator = locator_new(&search, NULL);
	SCOPED(diagnostics) diagnostics = DIAGNOSTICS_INIT;
	struct source_maps *maps = source_maps_new(locator, &diagnostics);

	for (char question[8192]; fgets(question, sizeof(question), stdin);)
		answer(maps, question);

	struct used_files used = locator_used(locator);
	json_t *files = json_object();

	vector_each(file, &used)
		json_object_set_new(files, file->name, json_string(file->path));
	print(files);
	vector_each(finding, &diagnostics.findings)
		fprintf(stderr, "%s: %s: %s\n", finding_kinds[(*finding)->id].id, (*finding)->file,
			(*finding)->text);
	source_maps_free(maps);
	locator_free(locator);
	return true;
}

static bool probe_source(const char *file, const char *id)
{
	struct search search = { .symfs = "", .recording = "perf.data" };
	struct locator *locator = locator_new(&search, NULL);
	SCOPED(source_text) text = { 0 };

	if (source_text_find(&text, locator,
			     (struct source_request){ .file = file, .build_id = id })) {
		vector_each(line, &text.lines)
			print(json_stringn((const char *)line->data, line->left));
	}
	locator_free(locator);
	return true;
}

static bool probe_disasm(char **words)
{
	static const char *const flows[] = { "next", "call", "jump", "conditional", "return" };
	SCOPED(input) input = { 0 };
	SCOPED(instructions) instructions = { 0 };
	VECTOR(uint64_t) starts = { 0 };

	if (!input_open(&input, words[2], &err))
		return false;
	for (char **start = words + 3; *start; start++)
		vector_push(&starts, strtoull(*start, NULL, 0));

	struct machine_code code = { strtoul(words[0], NULL, 0), input_cursor(&input, false),
				     strtoull(words[1], NULL, 0), starts.items, starts.count };
	bool ok = disassemble(&code, &instructions, &err);

	vector_each(item, &instructions)
		print(json_pack("{sIsissssso}", "addr", I(item->addr), "size", item->size, "text",
				item->text, "flow", flows[item->flow], "refers",
				item->reference ? json_integer(I(item->referred_addr))
						: json_null()));
	vector_free(&starts);
	return ok;
}

static json_t *describe_location(const struct pprof_profile *profile, uint32_t index)
{
	const struct pprof_location *location = &profile->locations.items[index];
	json_t *lines = json_array();

	vector_each(line, &location->lines) {
		const struct pprof_function *function = &profile->functions.items[line->function];

		json_array_append_new(
			lines, json_pack("[ssI]", function->name, function->file, I(line->line)));
	}
	return json_pack("[Is?o]", I(location->addr),
			 location->mapping == PPROF_NONE
				 ? NULL
				 : profile->mappings.items[location->mapping].file,
			 lines);
}

static json_t *describe_sample(const struct pprof_profile *profile,
			       const struct pprof_sample *sample)
{
	json_t *values = json_array(), *stack = json_array(), *labels = json_object();

	for (size_t i = 0; i < profile->sample_types.count; i++)
		json_array_append_new(values, json_integer(sample->values[i]));
	vector_each(index, &sample->locations)
		json_array_append_new(stack, describe_location(profile, *index));
	vector_each(label, &sample->labels)
		json_object_set_new(labels, label->key,
				    *label->text ? json_string(label->text)
						 : json_integer(label->number));
	return json_pack("{sososo}", "values", values, "stack", stack, "labels", labels);
}

static bool probe_pprof(const char *path)
{
	SCOPED(input) input = { 0 };
	SCOPED(pprof_profile) profile = { 0 };

	if (!input_open(&input, path, &err))
		return false;
	if (!pprof_has_magic(&input))
		return fail(&err, "no profile");
	if (!pprof_read(&profile, &input, &err))
		return false;

	json_t *types = json_array();

	vector_each(type, &profile.sample_types)
		json_array_append_new(types, json_sprintf("%s/%s", type->name, type->unit));
	print(json_pack("{sosssI}", "types", types, "period_type", profile.period_type.name,
			"period", I(profile.period)));
	SCOPED(pprof_samples) samples = pprof_samples_of(&profile);

	for (const struct pprof_sample *sample; (sample = pprof_samples_next(&samples, &err));)
		print(describe_sample(&profile, sample));
	return !samples.has_failed;
}

static bool run(int count, char **words)
{
	if (count >= 1 && !strcmp(words[0], "maps"))
		return probe_maps(words[1]);
	if (count == 3 && !strcmp(words[0], "source"))
		return probe_source(words[1], words[2]);
	if (count >= 4 && !strcmp(words[0], "disasm"))
		return probe_disasm(words + 1);
	if (count == 2 && !strcmp(words[0], "pprof"))
		return probe_pprof(words[1]);
	return fail(&err, "see the top of probe.c for its usage");
}

int main(int argc, char **argv)
{
	if (run(argc - 1, argv + 1))
		return 0;
	fprintf(stderr, "probe: %s\n", err.text);
	return 1;
}
