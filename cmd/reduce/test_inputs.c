// SPDX-License-Identifier: GPL-2.0-only
/* The part of test.sh that makes a case's files: records field by field, and binaries from source.
 */
#include <inttypes.h>

#include "cmd/reduce/case.h"
#include "cmd/reduce/mail.h"
#include "format/io/path.h"
#include "format/text/explain.h"

#define COMMENT_COLUMN 26
#define BYTES_A_LINE 8
#define MOST_LISTED 12	    /* records, in a report */
#define SHORTEST_ZERO_RUN 3 /* fields */

/* Nobody would read a larger test. */
#define LARGEST_FILE (MIB / 8)
#define LARGEST_TEST (MIB / 8)

static const char writers[] = "# Writes each number after the first argument in that many bytes.\n"
			      "number() {\n"
			      "\tlocal size=$1 value i byte\n"
			      "\n"
			      "\tshift\n"
			      "\tfor value; do\n"
			      "\t\tfor ((i = 0; i < size; i++)); do\n"
			      "\t\t\tbyte=$((value >> 8 * (big_endian ? size - 1 - i : i) & 255))\n"
			      "\t\t\tprintf -v byte '\\\\x%02x' \"$byte\"\n"
			      "\t\t\tprintf %b \"$byte\"\n"
			      "\t\tdone\n"
			      "\tdone\n"
			      "}\n"
			      "u8() { number 1 \"$@\"; }\n"
			      "u16() { number 2 \"$@\"; }\n"
			      "u32() { number 4 \"$@\"; }\n"
			      "u64() { number 8 \"$@\"; }\n"
			      "zeros() { head -c \"$1\" /dev/zero; }\n"
			      "text() { printf %s \"$2\"; zeros $(($1 - ${#2})); }\n"
			      "big_endian=0\n";

struct test_writer {
	struct reduce_case *c;
	struct finished_case *finished;
	struct buffer *b;
	struct case_functions functions;
	bool is_big_endian;
	/* The last pattern that test.sh compares with `uname -m`. NULL before any comparison. */
	const char *machine;
	size_t line_start;
};

static void test_writer_free(struct test_writer *w)
{
	case_functions_free(&w->functions);
}

static void begin_line(struct test_writer *w)
{
	buffer_u8(w->b, '\t');
	w->line_start = w->b->size;
}

static void end_line(struct test_writer *w, const char *comment)
{
	size_t used = w->b->size - w->line_start;

	buffer_printf(w->b, "%*s # ", (int)(COMMENT_COLUMN - min_u64(used, COMMENT_COLUMN)), "");
	buffer_visible(w->b, comment);
	buffer_u8(w->b, '\n');
}

static void put_zeros(struct test_writer *w, size_t size, const char *comment)
{
	begin_line(w);
	buffer_printf(w->b, "zeros %zu", size);
	end_line(w, comment);
}

static void put_bytes(struct test_writer *w, struct cursor bytes, const char *comment)
{
	while (bytes.left) {
		size_t zeros = 0;

		while (zeros < bytes.left && !bytes.data[zeros])
			zeros++;
		if (zeros >= BYTES_A_LINE || (zeros == bytes.left && zeros > 1)) {
			put_zeros(w, cursor_take(&bytes, zeros).left, comment);
			continue;
		}
		begin_line(w);
		buffer_text(w->b, "u8");
		for (size_t i = 0; i < BYTES_A_LINE && bytes.left; i++)
			buffer_printf(w->b, " %#x", cursor_u8(&bytes));
		end_line(w, comment);
	}
}

static void put_text(struct test_writer *w, const struct explained *field)
{
	SCOPED_FREE char *text = must_strndup((const char *)field->bytes.data, field->bytes.left);

	if (!is_plain_text(text, strlen(text))) {
		put_bytes(w, field->bytes, field->comment);
		return;
	}
	begin_line(w);
	buffer_printf(w->b, "text %zu ", field->bytes.left);
	mail_put_double_quoted(w->b, text);
	end_line(w, field->comment);
}

/* A return address can be the end of its function. */
static void put_function_at(struct test_writer *w, uint64_t addr, struct buffer *comment)
{
	const struct case_function *function =
		case_function_at(&w->functions, addr) ?: case_function_at(&w->functions, addr - 1);

	if (function)
		buffer_printf(comment, ": %s+0x%" PRIx64,
			      secret_name(w->c, SECRET_FUNCTION, function->name),
			      addr - function->start);
}

static void put_number(struct test_writer *w, const struct explained *field)
{
	struct cursor bytes = field->bytes;
	unsigned bits = 8 * bytes.left;
	uint64_t value = cursor_uint(&bytes, bytes.left);
	SCOPED(buffer) comment = { 0 };

	buffer_text(&comment, field->comment);
	begin_line(w);
	if (field->kind == EXPLAINED_SIGNED)
		buffer_printf(w->b, "u%u %" PRId64, bits,
			      (int64_t)(value << (64 - bits)) >> (64 - bits));
	else if (field->kind == EXPLAINED_HEX || value > INT64_MAX)
		buffer_printf(w->b, "u%u %#" PRIx64, bits, value);
	else
		buffer_printf(w->b, "u%u %" PRIu64, bits, value);
	if (field->kind == EXPLAINED_HEX)
		put_function_at(w, value, &comment);
	end_line(w, buffer_terminated(&comment));
}

/* A zero whose comment gives it a meaning, or that is a size, may be what the test is about. */
static bool is_plain_zero(const struct explained *field)
{
	return field->kind > EXPLAINED_RECORD && field->kind != EXPLAINED_TEXT &&
	       cursor_is_zeros(field->bytes) && !strchr(field->comment, ':') &&
	       !ends_with(field->comment, "mapped_size") && strcmp(field->comment, "size") != 0;
}

/* Returns how many fields became one line; 0 if too few of them are zero. */
static size_t put_zero_run(struct test_writer *w, const struct explained *fields, size_t left)
{
	size_t count = 0, size = 0;

	while (count < left && is_plain_zero(&fields[count]))
		size += fields[count++].bytes.left;
	if (count < SHORTEST_ZERO_RUN)
		return 0;

	SCOPED_FREE char *comment =
		must_format("%s to %s", fields->comment, fields[count - 1].comment);

	put_zeros(w, size, comment);
	return count;
}

static void list_records(struct test_writer *w, const char *name, const struct explanation *e)
{
	SCOPED(buffer) list = { 0 };
	size_t count = 0;

	vector_each(field, &e->fields) {
		if (field->kind == EXPLAINED_RECORD && !strstr(field->comment, "FINISHED_ROUND") &&
		    count++ < MOST_LISTED)
			buffer_printf(&list, "%s%s", list.size ? ", " : "", field->comment);
	}
	if (count > MOST_LISTED)
		buffer_printf(&list, " and %zu more", count - MOST_LISTED);
	strings_add(&w->finished->contents, "%s: %s", name,
		    count ? buffer_terminated(&list) : "no record");
}

static void put_fields(struct test_writer *w, const char *name, struct cursor file)
{
	SCOPED(explanation) e = { 0 };

	explain_file(&e, file);
	list_records(w, name, &e);
	if (e.is_big_endian != w->is_big_endian)
		buffer_printf(w->b, "big_endian=%d\n", w->is_big_endian = e.is_big_endian);
	buffer_text(w->b, e.fields.count ? "{\n" : "{\n\t:\n");
	for (size_t i = 0, run; i < e.fields.count; i += run ?: 1) {
		const struct explained *field = &e.fields.items[i];

		if ((run = put_zero_run(w, field, e.fields.count - i)))
			continue;
		if (field->kind <= EXPLAINED_RECORD)
			buffer_printf(w->b, "%s\t# %s\n", i ? "\n" : "", field->comment);
		else if (field->kind == EXPLAINED_TEXT)
			put_text(w, field);
		else if (field->kind == EXPLAINED_BYTES)
			put_bytes(w, field->bytes, field->comment);
		else
			put_number(w, field);
	}
}

static void put_map_lines(struct test_writer *w, struct cursor file)
{
	buffer_text(w->b, "{\n\t# The start, size and name of each function\n");
	buffer_text(w->b, file.left ? "" : "\t:\n");
	while (file.left) {
		struct cursor line = file, bare = cursor_line(&file);
		SCOPED_FREE char *text = must_strndup((const char *)bare.data, bare.left);

		line.left -= file.left;
		if (line.left != bare.left + 1 || !is_plain_text(bare.data, bare.left)) {
			put_bytes(w, line, "a line that is not plain text");
			continue;
		}
		buffer_text(w->b, "\tprintf '%s\\n' ");
		mail_put_double_quoted(w->b, text);
		buffer_u8(w->b, '\n');
	}
}

static bool put_file(struct test_writer *w, const char *directory, const char *name, bool is_map,
		     struct error *err)
{
	SCOPED_FREE char *path = path_join(directory, name);
	SCOPED_FREE char *parent = path_directory(name);
	SCOPED(input) file = { 0 };

	if (!input_open(&file, path, err))
		return false;
	if (file.size > LARGEST_FILE) {
		w->finished->test_obstacle = "more records than anyone would read";
		return true;
	}
	buffer_u8(w->b, '\n');
	if (strchr(name, '/'))
		buffer_printf(w->b, "mkdir -p %s\n", parent);
	if (is_map)
		put_map_lines(w, input_cursor(&file, false));
	else
		put_fields(w, name, input_cursor(&file, false));
	buffer_text(w->b, "} >");
	mail_put_double_quoted(w->b, name);
	buffer_u8(w->b, '\n');
	return true;
}

/* What `uname -m` prints where the system's assembler makes this machine's code, as a pattern. */
static const char *machine_pattern(unsigned machine)
{
	switch (machine) {
	case EM_X86_64:
		return "x86_64";
	case EM_386:
		return "x86_64 | i?86";
	case EM_AARCH64:
		return "aarch64";
	case EM_ARM:
		return "arm*";
	case EM_PPC64:
		return "ppc64*";
	case EM_RISCV:
		return "riscv64";
	case EM_S390:
		return "s390x";
	default:
		return NULL;
	}
}

static void put_binary(struct test_writer *w, const struct case_binary *binary)
{
	const char *name = case_binary_name(w->c, binary),
		   *machine = machine_pattern(binary->excerpt.header.e_machine);
	SCOPED(assembly_source) source = { 0 };

	case_put_assembly(w->c, binary, &source);
	if (source.obstacle || !machine) {
		w->finished->test_obstacle = source.obstacle ?: "a binary for an unknown machine";
		return;
	}
	if (w->machine != machine)
		buffer_printf(
			w->b,
			"\ncase $(uname -m) in %s) ;; *) cannot 'another architecture' ;; esac\n"
			"command -v ld >/dev/null || cannot 'binutils are missing'\n",
			w->machine = machine);
	buffer_printf(w->b, "\n# %s never runs. It has only what the recording's addresses need.\n",
		      name);
	buffer_printf(w->b, "as%s -o %s.o <<'END' || cannot '" MAIL_ASSEMBLY_FAILS "'\n%sEND\n",
		      buffer_terminated(&source.as_options), name,
		      buffer_terminated(&source.assembly));
	buffer_printf(w->b, "cat >%s.ld <<'END'\n%sEND\n", name,
		      buffer_terminated(&source.linker_script));
	buffer_printf(w->b, "ld%s -T %s.ld -o %s %s.o ||\n\tcannot '" MAIL_ASSEMBLY_FAILS "'\n",
		      buffer_terminated(&source.ld_options), name, name, name);
}

bool case_put_test_inputs(struct reduce_case *c, const char *directory,
			  struct finished_case *finished, struct error *err)
{
	SCOPED(test_writer) w = { c, finished, .b = &finished->test_inputs };

	case_list_functions(c, &w.functions);
	buffer_text(w.b, writers);
	vector_each(binary, &c->binaries) {
		if (case_binary_at(c, (*binary)->recorded_path))
			put_binary(&w, *binary);
	}
	vector_each(listing, &c->listings) {
		if (case_has(c, (*listing)->item) &&
		    !put_file(&w, directory, case_listing_name(c, *listing),
			      (*listing)->jit->is_map, err))
			return false;
	}
	if (!put_file(&w, directory, "perf.data", false, err))
		return false;
	if (w.b->size > LARGEST_TEST)
		finished->test_obstacle = "more records than anyone would read";
	return true;
}
