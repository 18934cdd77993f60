// SPDX-License-Identifier: GPL-2.0-only
#include "format/pprof/reader.h"
#include "tests/fuzz/targets.h"

static void check_samples(const struct pprof_profile *profile)
{
	vector_each(sample, &profile->samples) {
		touch_bytes(sample->values, profile->sample_types.count * sizeof(*sample->values));
		vector_each(location, &sample->locations)
			promise(*location < profile->locations.count);
		vector_each(label, &sample->labels)
			promise(label->key && label->text && label->unit);
	}
}

void fuzz_pprof(const uint8_t *data, size_t size)
{
	SCOPED(input) input = { 0 };
	SCOPED(pprof_profile) profile = { 0 };
	struct error err = { 0 };

	input_from_bytes(&input, "fuzz.pprof", data, size);

	bool has_magic = pprof_has_magic(&input);

	promise(!has_magic || size < 8 || memcmp(data, "PERFILE2", 8));
	if (!pprof_read(&profile, &input, &err)) {
		promise(*err.text);
		return;
	}
	input_free(&input);
	promise(profile.default_type < profile.sample_types.count);
	check_samples(&profile);
	vector_each(location, &profile.locations) {
		promise(location->mapping == PPROF_NONE ||
			location->mapping < profile.mappings.count);
		vector_each(line, &location->lines)
			promise(line->function == PPROF_NONE ||
				line->function < profile.functions.count);
	}
	vector_each(function, &profile.functions) {
		touch_string(function->name);
		touch_string(function->file);
	}
	vector_each(mapping, &profile.mappings)
		touch_string(mapping->file);
	vector_each(comment, &profile.comments)
		touch_string(*comment);
}
