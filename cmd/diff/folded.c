// SPDX-License-Identifier: GPL-2.0-only
/* "comm;root;leaf OLD NEW" lines, as FlameGraph's difffolded.pl writes them. */
#include "cmd/diff/print.h"
#include "format/base/escape.h"
#include "format/base/pool.h"
#include "format/io/path.h"

struct collapser {
	const struct diff *diff;
	struct pool stacks;	     /* as text, so that functions which read alike are one */
	VECTOR(struct change) costs; /* parallel to those */
	VECTOR(const char *) names;  /* by row */
	struct pool texts;
	struct buffer line;
};

static const char *name_of(struct collapser *collapser, uint32_t row)
{
	const struct definition *definition = &diff_row(collapser->diff, row)->definition;
	const char **name = vector_slot(&collapser->names, row);

	if (!*name) {
		const char *object = definition->dso ? short_path(definition->dso) : UNKNOWN_NAME;
		SCOPED_FREE char *unnamed = must_format(*object == '[' ? "%s" : "[%s]", object);
		SCOPED(buffer) text = { 0 };

		buffer_folded_frame(&text, definition->func ?: unnamed, "");
		*name = pool_string(&collapser->texts, buffer_terminated(&text));
	}
	return *name;
}

static void add_stack(void *context, const struct diff_stack *stack)
{
	struct collapser *collapser = context;

	collapser->line.size = 0;
	buffer_folded_root(&collapser->line,
			   stack->comm && *stack->comm ? stack->comm : UNKNOWN_NAME);
	for (size_t i = stack->rows.count; i--;)
		buffer_text(&collapser->line, name_of(collapser, stack->rows.items[i]));
	vector_slot(&collapser->costs,
		    pool_intern(&collapser->stacks, collapser->line.data, collapser->line.size))
		->costs[stack->side] += stack->cost;
}

void diff_put_folded(const struct diff *diff, struct output *out)
{
	struct collapser collapser = { .diff = diff };

	diff_each_stack(diff, NULL, add_stack, &collapser);
	for (size_t i = 0; i < collapser.costs.count && !out->failure; i++) {
		buffer_printf(&out->buffer, "%s %.0f %.0f\n", pool_text(&collapser.stacks, i),
			      collapser.costs.items[i].costs[SIDE_OLD],
			      collapser.costs.items[i].costs[SIDE_NEW]);
		output_drain(out);
	}
	pool_free(&collapser.stacks);
	vector_free(&collapser.costs);
	vector_free(&collapser.names);
	pool_free(&collapser.texts);
	buffer_free(&collapser.line);
}
