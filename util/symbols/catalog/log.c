// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/catalog/log.h"

#include "util/symbols/runtime/runtime.h"

void jit_log_cover(struct task *task)
{
	struct jit_log *log = container_of(task, struct jit_log, coverage_task);

	vector_each(code, &log->listing.codes) {
		range_map_each(range, &log->coverage, code->addr, jit_code_end(code)) {
			struct jit_code *old = (struct jit_code *)range->value;

			if (old->is_reused || strcmp(old->name, code->name) != 0)
				old->is_reused = code->is_reused = true;
		}
		code->is_reused |= log->is_snapshot && runtime_may_have_replaced(code->name);
		range_map_set(&log->coverage, code->addr, jit_code_end(code), code);
	}
}

const struct range_map *jit_log_coverage(struct jit_log *log)
{
	task_wait(log->workers, &log->coverage_task);
	return &log->coverage;
}
