# SPDX-License-Identifier: GPL-2.0-only
# A real Node recording. It comes with the symbols it needs, so neither node nor perf is required.

DEMO := $(BUILD)/demo
demo_pjit = @printf '\n$$ pjit %s\n' '$(1)' && cd $(DEMO) && \
	DEBUGINFOD_URLS= $(abspath $(PROGRAM)) $(1)

.PHONY: demo

demo: packages-demo
	@$(MAKE) -s -q $(PROGRAM) 2>/dev/null || echo "Building pjit"
	@$(MAKE) -s $(SUBMAKE_FLAGS) $(PROGRAM)
	@rm -rf $(DEMO) && install -D -m 644 -t $(DEMO)/symbols/srv/app tests/data/demo/app.mjs
	@tar -C $(DEMO) -xmf tests/data/demo/recording.tar.zst
	@echo "$(DEMO) has a recording of tests/data/demo/app.mjs under node --perf-prof."
	$(call demo_pjit,report --symfs symbols --callchain --rows 1 --paths 1 --max-stack 4)
	$(call demo_pjit,report --symfs symbols --tree --only-jit --percent-limit 5)
	$(call demo_pjit,annotate --symfs symbols editDistance --fold-below 40 | head -n 33)
	$(call demo_pjit,inject --symfs symbols -o injected.data)
	$(call demo_pjit,export --symfs symbols --source -o flamegraph.html)
	@echo "Open $(abspath $(DEMO))/flamegraph.html in a browser."
