// SPDX-License-Identifier: GPL-2.0-only
#include "format/stacks/folded.h"

#include "format/base/limits.h"
#include "format/base/pool.h"
#include "format/base/strings.h"

#define LINES_LOOKED_AT 64
/* No clock is sampled more often than every microsecond. */
#define LEAST_PERIOD 1000

/* Where some number has a fraction, all are read in millionths. */
#define FRACTION_DIGITS 6
#define FRACTION_SCALE 1000000

struct number {
	uint64_t whole, millionths;
	bool has_fraction;
};

/* What the numbers at one place of every line have in common. */
struct column {
	size_t lines;
	bool has_fractions;
	uint64_t divisor; /* the greatest common one */
};

/* What all the lines of a file have in common. */
struct folded_form {
	bool has_fractions;
	bool has_two_columns; /* before and after, as for a differential flame graph */
	uint64_t period;      /* of a sample, in the unit of the values */
};

static bool parse_number(const char *text, struct number *number)
{
	size_t whole = strcspn(text, ".");
	const char *fraction = text + whole + !!text[whole];

	*number = (struct number){ .has_fraction = text[whole] };
	if (!parse_digits(text, whole, &number->whole) ||
	    fraction[strspn(fraction, "0123456789")] || (number->has_fraction && !*fraction))
		return false;
	for (size_t i = 0; i < FRACTION_DIGITS; i++)
		number->millionths = number->millionths * 10 + (*fraction ? *fraction++ - '0' : 0);
	return true;
}

/* Cuts the last number off the line. */
static bool take_number(char *line, struct number *number)
{
	size_t start = strlen(line), end;

	while (start && !strchr(" \t", line[start - 1]))
		start--;
	for (end = start; end && strchr(" \t", line[end - 1]);)
		end--;
	if (!end || !parse_number(line + start, number))
		return false;
	line[end] = 0;
	return true;
}

static bool take_value(char *line, const struct folded_form *form, uint64_t *value)
{
	struct number number;

	return take_number(line, &number) &&
	       !__builtin_mul_overflow(number.whole, form->has_fractions ? FRACTION_SCALE : 1,
				       value) &&
	       !__builtin_add_overflow(*value, number.millionths, value);
}

bool folded_is_in(struct cursor text)
{
	SCOPED(line_reader) reader = { .rest = text };
	size_t folded = 0, other = 0;
	bool has_caller = false;
	struct number number;

	for (char *line; folded + other < LINES_LOOKED_AT && (line = line_reader_next(&reader));) {
		bool is_folded = take_number(line, &number);

		folded += is_folded;
		other += !is_folded && *line;
		has_caller |= is_folded && strchr(line, ';');
	}
	return folded && (has_caller ? folded >= other : !other);
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
	return b ? greatest_common_divisor(b, a % b) : a;
}

static bool take_into_column(char *line, struct column *column)
{
	struct number number;

	if (!take_number(line, &number))
		return false;
	column->lines++;
	column->has_fractions |= number.has_fraction;
	column->divisor = greatest_common_divisor(column->divisor, number.whole);
	return true;
}

static struct folded_form detect_form(struct cursor text)
{
	SCOPED(line_reader) reader = { .rest = text };
	bool lacks_last_newline = text.left && !strchr("\r\n", text.data[text.left - 1]);
	struct column first = { 0 }, last = { 0 };
	size_t cut_lines = 0;
	struct pool stacks = { 0 };

	for (char *line; (line = line_reader_next(&reader));) {
		if (!take_into_column(line, &last))
			continue;
		if (!take_into_column(line, &first))
			cut_lines += lacks_last_newline && !reader.rest.left;
		else if (first.lines == last.lines)
			pool_intern_string(&stacks, line);
	}

	/*
	 * A frame's name may end in a number, as "Thread 2" does. So a file has two columns only if
	 * several lines, and all whole ones, end in two numbers, and no stack then occurs twice.
	 */
	bool has_two_columns = first.lines > 1 && first.lines + cut_lines == last.lines &&
			       stacks.entries.count == first.lines;

	pool_free(&stacks);

	if (last.has_fractions || (has_two_columns && first.has_fractions))
		return (struct folded_form){ true, has_two_columns, FRACTION_SCALE };

	/*
	 * pjit and stackcollapse-perf.pl write sums of periods, and other tools counts of samples.
	 * A large number that divides every value is taken for the period of one sample.
	 */
	uint64_t divisor =
		greatest_common_divisor(last.divisor, has_two_columns ? first.divisor : 0);

	return (struct folded_form){ false, has_two_columns, divisor < LEAST_PERIOD ? 1 : divisor };
}

/* py-spy and `pjit export --lines` write "leaf (app.py:12)". */
static void take_place(char *text, struct built_line *line)
{
	char *open = last_parenthesized(text), *colon = strrchr(text, ':');
	uint64_t number;

	if (!open || open == text || open[-1] != ' ' || !colon || colon <= open + 1 ||
	    !ends_with(colon, ")") || !parse_digits(colon + 1, strlen(colon) - 2, &number) ||
	    number > INT32_MAX)
		return;
	open[-1] = *colon = 0;
	line->file = open + 1;
	line->line = number;
}

/* Collapsers add "_[j]" only on request, but these names can only be a runtime's. */
static bool has_jit_prefix(const char *name)
{
	static const char *const prefixes[] = {
		"JS:", "LazyCompile:", "Builtin:", "BytecodeHandler:", "RegExp:", "py::"
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		/* C++ has namespaces named JS and py, but no name with a path in it. */
		if (starts_with(name, prefixes[i]) && (!strstr(name, "::") || strstr(name, ".py")))
			return true;
	}
	return false;
}

/* Takes the suffix and the marks off a frame's name, which is then `line->name`. */
static void read_frame(char *text, struct built_line *line, struct built_location *location)
{
	if (cut_ending(text, "_[k]"))
		location->object = BUILDER_KERNEL_OBJECT;
	else if (cut_ending(text, "_[j]") || has_jit_prefix(text))
		location->object = BUILDER_JIT_OBJECT;
	location->is_uncertain |= cut_ending(text, " (uncertain)");
	location->is_inferred |= cut_ending(text, " (inferred)");
	location->is_joined |= cut_ending(text, " (joined)");
	*line = (struct built_line){ .name = text };
	take_place(text, line);
	/* The name of a library in brackets stands for code in it that has no name. */
	if (*text == '[' && strstr(text, ".so") && !strchr(text, ' ') && cut_ending(text, "]")) {
		location->object = text + 1;
		line->name = NULL;
	}
}

static bool read_stack(char *text, struct pprof_builder *builder, struct numbers *locations)
{
	VECTOR(struct built_line) lines = { 0 };
	struct built_location location = { 0 };
	size_t depth = 0;

	locations->count = 0;
	for (bool is_last = false; !is_last && depth++ < LIMIT_STACK_DEPTH;) {
		char *separator = strrchr(text, ';'), *frame = separator ? separator + 1 : text;
		bool is_inlined = cut_ending(frame, "_[i]");

		is_last = !separator;
		read_frame(frame, vector_slot(&lines, lines.count), &location);
		if (separator)
			*separator = 0;
		if (is_inlined && !is_last)
			continue;
		location.lines = lines.items;
		location.line_count = lines.count;

		uint32_t id = pprof_builder_location(builder, &location);

		vector_push(locations, id);
		location = (struct built_location){ 0 };
		lines.count = 0;
	}
	vector_free(&lines);
	return depth <= LIMIT_STACK_DEPTH;
}

static bool add_sample(struct pprof_builder *builder, const struct folded_form *form,
		       const char *event, uint64_t value, struct built_sample *sample)
{
	sample->event = event;
	sample->value = value;
	/* A fraction of a sample counts as one. */
	sample->count = value / form->period + (value % form->period != 0);
	return pprof_builder_sample(builder, sample);
}

void folded_read(struct line_reader *reader, struct pprof_builder *builder)
{
	struct folded_form form = detect_form(reader->rest);
	/* A different unit keeps millionths from being summed or compared with whole counts. */
	struct built_sample sample = { .unit = form.has_fractions ? "millionths" : "count" };
	const char *last_event = form.has_two_columns ? "after" : BUILDER_UNKNOWN_EVENT;
	uint64_t first = 0, last;

	for (char *line; (line = line_reader_next(reader));) {
		if (!*line)
			continue;

		bool is_read = take_value(line, &form, &last) &&
			       (!form.has_two_columns || take_value(line, &form, &first)) &&
			       read_stack(line + strspn(line, " \t"), builder, &sample.locations);

		if (!is_read ||
		    (form.has_two_columns &&
		     !add_sample(builder, &form, "before", first, &sample)) ||
		    !add_sample(builder, &form, last_event, last, &sample))
			line_reader_reject(reader, form.has_two_columns ? "a stack and two numbers"
									: "a stack and a number");
	}
	vector_free(&sample.locations);
}
