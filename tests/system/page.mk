# promtool checks /metrics and the alert rules. It is unpacked and not installed, because Debian 12 has it
# only in a package that would also start a Prometheus server on this machine.
PROMTOOL := $(BUILD)/tools/usr/bin/promtool

$(PROMTOOL):
	@mkdir -p $(BUILD)/tools
	-cd $(BUILD)/tools && { apt-get -qq download promtool || apt-get -qq download prometheus; } 2>/dev/null && \
		dpkg-deb --fsys-tarfile prom*.deb | tar x ./usr/bin/promtool
	@rm -f $(BUILD)/tools/prom*.deb

ifeq ($(shell command -v promtool)$(filter no,$(INSTALL_PACKAGES)),)
test-system: $(PROMTOOL)
endif

.PHONY: bench-page
bench: bench-page
bench-page: all
	MARGIND_BUILD=$(BUILD) PYTHONPATH=tests/system $(PYTHON) tests/bench/page_bench.py

# Not part of `make bench`: it writes 3 GB.
.PHONY: bench-shot
bench-shot: all
	MARGIND_BUILD=$(BUILD) PYTHONPATH=tests/system $(PYTHON) tests/bench/shot_bench.py

$(BUILD)/tests/protocol/story/story_test: $(call objects,daemon/storage/log_writer.c)
