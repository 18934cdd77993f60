// SPDX-License-Identifier: GPL-2.0-only
/* Sample types become columns, and samples are replayed into them. */
#include <inttypes.h>

#include "format/base/limits.h"
#include "format/base/strings.h"
#include "util/analysis/import/private.h"
#include "util/model/stack/category.h"
#include "util/model/stack/labels.h"

/* The most frames that a sample may have, counting inlined frames. */
#define MOST_FRAMES (2 * (uint64_t)LIMIT_STACK_DEPTH)

/* 0 for a unit that is no time. */
static uint64_t nanoseconds_in(const char *unit)
{
	static const char *const units[] = { "nanoseconds", "microseconds", "milliseconds",
					     "seconds" };
	static const uint64_t lengths[] = { 1, 1000, 1000000, 1000000000, 0 };

	return lengths[import_word(unit, units, ARRAY_SIZE(units))];
}

static bool is_count(const struct pprof_value_type *type)
{
	return !strcmp(type->unit, "count") || !*type->unit;
}

/* Whether a type only says how many samples make up the next one. */
static bool counts_samples(const struct importer *im, size_t index)
{
	const struct pprof_value_type *type = &im->file.sample_types.items[index];

	return index + 1 < im->file.sample_types.count && is_count(type) &&
	       (!strcmp(type->name, "samples") || ends_with(type->name, "_samples"));
}

/* Datadog's profilers write "cpu-time" and then "cpu-samples". */
static bool is_followed_by_count(const struct importer *im, size_t index)
{
	const struct pprof_value_type *type = &im->file.sample_types.items[index];

	if (index + 1 == im->file.sample_types.count || is_count(type) || !is_count(type + 1) ||
	    !ends_with(type[1].name, "-samples"))
		return false;
	return !strncmp(type->name, type[1].name, strlen(type[1].name) - strlen("-samples"));
}

/* Returns a flag for each sample type. Allocates. */
static bool *find_negative_types(const struct pprof_profile *file, size_t column_count)
{
	bool *is_negative = must_calloc(file->sample_types.count, sizeof(*is_negative));
	SCOPED(pprof_samples) samples = pprof_samples_of(file);
	struct error reported_later;

	/* pjit writes no negative value, and a profile's only column cannot be left out. */
	if (file->has_notes || column_count == 1)
		return is_negative;
	for (const struct pprof_sample *sample;
	     (sample = pprof_samples_next(&samples, &reported_later));) {
		for (size_t i = 0; i < file->sample_types.count; i++)
			is_negative[i] |= sample->values[i] < 0;
	}
	return is_negative;
}

static void add_column(struct importer *im, struct column_source source)
{
	const struct pprof_value_type *type = &im->file.sample_types.items[source.value];
	struct pprof_note note =
		source.value ? import_note(im, type->note) : (struct pprof_note){ 0 };
	const char *name = import_noted_text(im, &note, NOTE_EVENT);
	const char *weight = import_noted_text(im, &note, NOTE_WEIGHT);
	uint64_t length = nanoseconds_in(type->unit);

	if (!name) {
		name = import_string(im, type->name) ?: UNKNOWN_NAME;
		weight = length || is_count(type) ? NULL : import_string(im, type->unit);
	}
	source.scale = length ?: 1;
	vector_push(&im->columns, source);
	profile_edit_column(im->profile, profile_add_column(im->profile, name, weight, length))
		->unfiltered = (struct total){ note.fields[NOTE_UNFILTERED_SAMPLES],
					       note.fields[NOTE_UNFILTERED_PERIOD] };
}

/* The default sample type comes first, as a format for one event takes the first column. */
static void add_columns(struct importer *im)
{
	const struct pprof_value_type *types = im->file.sample_types.items;
	VECTOR(struct column_source) sources = { 0 };
	size_t usable = 0;

	for (uint32_t i = 0; i < im->file.sample_types.count; i++) {
		/*
		 * A type that is no count takes its number of samples from the count before it, as
		 * alloc_space does from alloc_objects.
		 */
		uint32_t count = i && !is_count(&types[i]) && is_count(&types[i - 1]) ? i - 1 : i;

		uint32_t value = i;

		if (counts_samples(im, i)) {
			count = i;
			value = ++i;
		} else if (is_followed_by_count(im, i)) {
			count = ++i;
		} else if (count != i && sources.count &&
			   vector_last(&sources)->count > vector_last(&sources)->value) {
			count = i; /* type i - 1 is already the count of type i - 2 */
		}
		vector_push(&sources, (struct column_source){ count, .value = value });
	}

	SCOPED_FREE bool *is_negative = find_negative_types(&im->file, sources.count);

	vector_each(source, &sources)
		usable += !is_negative[source->count] && !is_negative[source->value];
	if (sources.count > LIMIT_EVENTS)
		import_fault(im, FINDING_LIMIT, "it has more than %d sample types", LIMIT_EVENTS);
	for (int is_default = 1; im->is_sound && is_default >= 0; is_default--) {
		vector_each(source, &sources) {
			if ((source->value == im->file.default_type) != is_default)
				continue;
			/* If no column is usable, the first negative value is an error. */
			if (!usable || (!is_negative[source->count] && !is_negative[source->value]))
				add_column(im, *source);
			else if (im->left_out.size < 200)
				buffer_printf(&im->left_out, "%s'%.100s'",
					      im->left_out.size ? ", " : "",
					      types[source->value].name);
		}
	}
	vector_free(&sources);
}

static void read_provenance(struct importer *im)
{
	struct provenance *provenance = profile_edit_provenance(im->profile);
	const uint64_t *fields = im->about.fields;

	im->about = import_note(im, im->file.sample_types.items[0].note);
	provenance->host = import_noted_text(im, &im->about, NOTE_HOST);
	provenance->recorded = fields[NOTE_RECORDED];
	provenance->lost = fields[NOTE_LOST];
	provenance->first_time = fields[NOTE_FIRST_TIME];
	provenance->last_time = fields[NOTE_LAST_TIME];
	provenance->wall_clock_offset = fields[NOTE_CLOCK_OFFSET];
	provenance->runs = fields[NOTE_RUNS] ?: 1;
	provenance->is_cut_short = fields[NOTE_IS_CUT_SHORT];
	provenance->has_empty_run = fields[NOTE_HAS_EMPTY_RUN];
	provenance->outdated = fields[NOTE_OUTDATED];
	provenance->lacks_inlined = fields[NOTE_LACKS_INLINED] || im->options.no_inline;
	if (im->file.has_notes)
		return;
	/* A profile has no clock, and 0 would mean that the time is unknown. */
	provenance->recorded = im->file.sample_count;
	provenance->first_time = 1;
	provenance->last_time = 1 + (im->file.duration > 0 ? (uint64_t)im->file.duration : 0);
	provenance->wall_clock_offset = im->file.time > 0 ? im->file.time - 1 : 0;
}

struct importer *importer_new(const struct input *input, struct import_options options,
			      struct error *err)
{
	struct importer *im = must_calloc(1, sizeof(*im));

	if (!pprof_read(&im->file, input, err)) {
		importer_free(im);
		return NULL;
	}
	im->options = options;
	im->profile = profile_new(false);
	im->code = profile_edit_code(im->profile);
	im->effort_left = limit_effort(input->size);
	im->is_sound = true;
	profile_edit_provenance(im->profile)->name = code_string(im->code, input->name);
	read_provenance(im);
	add_columns(im);
	if (im->is_sound)
		return im;
	*err = im->fault;
	importer_free(im);
	return NULL;
}

void importer_free(struct importer *im)
{
	if (!im)
		return;
	pprof_profile_free(&im->file);
	profile_free(im->profile);
	vector_free(&im->columns);
	vector_free(&im->locations);
	vector_free(&im->holders);
	table_free(&im->known_definitions);
	vector_free(&im->sources);
	buffer_free(&im->text);
	buffer_free(&im->left_out);
	pool_free(&im->inputs);
	free(im);
}

struct profile *importer_profile(struct importer *im)
{
	return im->profile;
}

struct provenance importer_origin(struct importer *im)
{
	struct provenance origin = *profile_provenance(im->profile);

	origin.name = import_noted_text(im, &im->about, NOTE_INPUT) ?: origin.name;
	return origin;
}

const char *importer_left_out(struct importer *im)
{
	return buffer_terminated(&im->left_out);
}

bool importer_has_offsets(const struct importer *im)
{
	return im->file.has_notes;
}

bool importer_has_label(const struct importer *im, const char *key)
{
	SCOPED(pprof_samples) samples = pprof_samples_of(&im->file);
	struct error reported_later;

	for (const struct pprof_sample *sample;
	     (sample = pprof_samples_next(&samples, &reported_later));) {
		vector_each(label, &sample->labels) {
			if (!strcmp(label->key, key))
				return true;
		}
	}
	return samples.has_failed || !im->file.sample_count;
}

static void read_weights(struct importer *im, const int64_t *values, struct named_sample *sample)
{
	vector_each(column, &im->columns) {
		int64_t count = values[column->count], value = values[column->value];
		const struct pprof_value_type *type =
			&im->file.sample_types.items[count < 0 ? column->count : column->value];
		struct weight weight = { column - im->columns.items, .samples = count ?: 1 };

		if (count < 0 || value < 0)
			import_fault(
				im, FINDING_NONE,
				"a sample has a negative value for '%.100s', as in a difference of two profiles; give those two to `pjit diff`",
				type->name);
		if ((!count && !value) || !im->is_sound)
			continue;
		/* A sum of bytes or of time says nothing of how many samples it took. */
		if (column->count == column->value && !is_count(type))
			weight.samples = 1;
		if (__builtin_mul_overflow(value, column->scale, &weight.period) ||
		    weight.period > INT64_MAX - column->sum.period ||
		    weight.samples > INT64_MAX - column->sum.samples)
			import_fault(im, FINDING_LIMIT,
				     "its values for '%.100s' add up to more than 2^63",
				     type->name);
		total_add(&column->sum, (struct total){ weight.samples, weight.period });
		vector_push(&sample->weights, weight);
	}
}

/* What pjit's labels say of a sample, beyond what goes straight into it. */
struct label_facts {
	bool has_category, has_stop, has_tid;
	uint64_t joined_frames;
};

/* False for a label that is none of those which pjit writes, or has a value that it never would. */
static bool take_label(struct importer *im, const struct pprof_label *label,
		       struct named_sample *sample, struct label_facts *label_facts)
{
	const char *key = label->key, *text = label->text;
	bool is_number = !*text && label->number > 0 && label->number <= INT32_MAX;
	struct stack *stack = &sample->stack;

	if (!strcmp(key, "comm") && *text) {
		sample->comm = import_string(im, text);
	} else if (!strcmp(key, "pid") && is_number) {
		sample->pid = (int32_t)label->number;
	} else if (!strcmp(key, "tid") && is_number) {
		sample->tid = (int32_t)label->number;
		label_facts->has_tid = true;
	} else if (!strcmp(key, "cut") &&
		   import_reason(text, stop_reasons, STOP_COUNT) < STOP_COUNT) {
		stack->stop = import_reason(text, stop_reasons, STOP_COUNT);
		label_facts->has_stop = true;
	} else if (!strcmp(key, "category") &&
		   import_word(text, category_names, CATEGORY_COUNT) < CATEGORY_COUNT) {
		stack->category = import_word(text, category_names, CATEGORY_COUNT);
		label_facts->has_category = true;
	} else if (!strcmp(key, "tier") && import_tier(text) != TIER_UNKNOWN) {
		stack->tier = import_tier(text);
	} else if (!strcmp(key, "joined") && !strcmp(text, "true")) {
		stack->is_joined = true;
	} else if (im->file.has_notes && (!strcmp(key, "inferred") || !strcmp(key, "uncertain"))) {
		return true; /* the locations' notes tell more */
	} else if (!strcmp(key, "joined_frames") && is_number) {
		label_facts->joined_frames = im->file.has_notes ? 0 : label->number;
	} else {
		return false;
	}
	return true;
}

static void keep_label(struct importer *im, const struct pprof_label *label, struct buffer *labels)
{
	if (!im->is_sound || !import_spend(im, strlen(label->key) + strlen(label->text)))
		return;
	buffer_string(labels, label->key);
	/* On the wire an empty text is the same as the number 0, which only a unit sets apart. */
	if (*label->text || im->file.has_notes || (!label->number && !*label->unit))
		buffer_text(labels, label->text);
	else
		buffer_printf(labels, "%" PRId64, label->number);
	buffer_u8(labels, 0);
}

static struct label_facts read_labels(struct importer *im, const struct pprof_sample *from,
				      struct named_sample *sample)
{
	struct pprof_note note = import_note(im, from->note);
	const char *stop = import_noted_text(im, &note, NOTE_STOP);
	size_t count = from->labels.count;
	struct label_facts label_facts = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (count - i <= note.fields[NOTE_OWN_LABELS] ||
		    !take_label(im, &from->labels.items[i], sample, &label_facts)) {
			keep_label(im, &from->labels.items[i], &sample->labels);
			/* A reason of a later release still says that the stack is not whole. */
			label_facts.has_stop |= !strcmp(from->labels.items[i].key, "cut");
		}
	}
	if (stop)
		sample->stack.stop =
			min_u64(import_reason(stop, stop_reasons, STOP_COUNT), STOP_UNSTATED);
	label_facts.has_stop |= stop != NULL;
	sample->stack.blamed = import_noted_text(im, &note, NOTE_BLAMED);
	sample->comm = sample->comm ?: import_noted_text(im, &note, NOTE_COMM);
	sample->pid = sample->pid ?: (int32_t)note.fields[NOTE_PID];
	sample->tid = sample->tid ?: (int32_t)note.fields[NOTE_TID];
	return label_facts;
}

static void read_frames(struct importer *im, const struct pprof_sample *from, uint64_t joined,
			struct named_sample *sample)
{
	struct stack *stack = &sample->stack;
	size_t count = from->locations.count;
	uint64_t frames = 0;

	vector_each(index, &from->locations)
		frames += im->file.locations.items[*index].lines.count ?: 1;
	if (frames > MOST_FRAMES)
		import_fault(im, FINDING_LIMIT,
			     "a stack has %" PRIu64 " frames, and %" PRIu64 " is the most", frames,
			     MOST_FRAMES);
	import_spend(im, frames * sample->weights.count);
	for (size_t i = 0; i < count && im->is_sound; i++) {
		uint32_t location =
			import_location(im, from->locations.items[i], count - i <= joined);

		if (stack->kernel_count == i &&
		    code_function_at(im->code, location)->key.kind == CODE_KERNEL)
			stack->kernel_count++;
		vector_push(&stack->frames, location);
	}
}

static bool has_call_chains(const struct pprof_profile *file)
{
	SCOPED(pprof_samples) samples = pprof_samples_of(file);
	struct error reported_later;

	for (const struct pprof_sample *sample;
	     (sample = pprof_samples_next(&samples, &reported_later));) {
		if (sample->locations.count > 1)
			return true;
	}
	return false;
}

/* Counts the runs of a merged profile. One from pjit 0.1.0 tells them apart only by their names. */
static void count_runs(struct importer *im, struct buffer *labels)
{
	struct provenance *provenance = profile_edit_provenance(im->profile);
	struct cursor all = cursor_over(labels->data, labels->size, false);
	const char *input = labels_find(all, "input"), *host = labels_find(all, "host");
	uint64_t number = labels_input_number(all);

	if (!number && input && host) {
		im->text.size = 0;
		labels_add(&im->text, input, host);
		number = 1 + pool_intern(&im->inputs, im->text.data, im->text.size);
		labels_add_number(labels, LABEL_INPUT_NUMBER, number);
	}
	provenance->runs = max_u64(provenance->runs, number);
}

/* `if_uncut` is for a sample of pjit's that has no label `cut`. */
static void read_sample(struct importer *im, const struct pprof_sample *from, enum stop if_uncut,
			struct named_sample *sample)
{
	struct stack *stack = &sample->stack;

	*sample = (struct named_sample){ .stack = { stack->frames, .stop = STOP_UNSTATED },
					 .weights = sample->weights,
					 .labels = sample->labels,
					 .supplier = &im->supplier };
	stack->frames.count = sample->weights.count = sample->labels.size = 0;
	read_weights(im, from->values, sample);
	if (!sample->weights.count)
		return;

	struct label_facts label_facts = read_labels(im, from, sample);

	if (label_facts.has_category)
		count_runs(im, &sample->labels);
	read_frames(im, from, label_facts.joined_frames, sample);
	if (!label_facts.has_stop &&
	    (label_facts.has_category || (sample->comm && label_facts.has_tid)))
		stack->stop = if_uncut;
	if (!label_facts.has_category ||
	    (im->options.merge_tiers && stack->frames.count &&
	     code_function_at(im->code, stack->frames.items[0])->role == ROLE_PROGRAM))
		stack_set_category(stack, im->code);
}

static const char *event_name(struct sample_supplier *supplier, const struct named_sample *sample)
{
	const struct importer *im = container_of(supplier, struct importer, supplier);

	return profile_column(im->profile, sample->weights.items->column)->name;
}

struct profile *importer_finish(struct importer *im, struct stage *stages, struct error *err)
{
	enum stop if_uncut =
		im->file.has_notes || has_call_chains(&im->file) ? STOP_ROOT : STOP_NO_CALL_CHAIN;
	SCOPED(pprof_samples) samples = pprof_samples_of(&im->file);
	SCOPED(named_sample) sample = { 0 };
	struct profile *profile = im->profile;

	im->supplier = (struct sample_supplier){ .event_name = event_name, .cpu = -1 };
	for (const struct pprof_sample *from; (from = pprof_samples_next(&samples, err));) {
		read_sample(im, from, if_uncut, &sample);
		if (!im->is_sound)
			break;
		if (!stages_apply(stages, im->code, &sample, err))
			return NULL;
		profile_add(profile, &sample);
	}
	if (!im->is_sound) {
		*err = im->fault;
		return NULL;
	}
	if (samples.has_failed || !stages_finish(stages, im->code, err))
		return NULL;
	for (size_t i = 0; i < im->columns.count; i++) {
		struct total *unfiltered = &profile_edit_column(profile, i)->unfiltered;

		if (unfiltered->samples <= im->columns.items[i].sum.samples)
			*unfiltered = im->columns.items[i].sum;
		column_reweigh_unfiltered(profile_edit_column(profile, i));
	}
	profile_edit_provenance(profile)->name = importer_origin(im).name;
	im->profile = NULL;
	return profile;
}
