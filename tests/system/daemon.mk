# The daemon with faults that tests can switch on, and the long runs.
RIGGED := $(BUILD)/bin/margind-rigged

$(RIGGED): $(BUILD)/obj/tests/system/rig/faults.o $(DAEMON_OBJECTS) $(PROTOCOL) $(SOLVER)
	$(LINK) -Wl,--wrap=margin_solve,--wrap=margin_check,--wrap=clock_gettime $(DAEMON_LIBS) $(PROTOCOL_LIBS) \
		$(SOLVER_LIBS)

RIG_CLIENTS := $(addprefix $(BUILD)/tests/,paced_reader ticking_client)

$(RIG_CLIENTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/system/rig/%.o $(CLIENT) $(PROTOCOL) $(SOLVER)
	$(LINK) $(CLIENT_LIBS) $(PROTOCOL_LIBS) $(SOLVER_LIBS)

test-system: $(RIGGED) $(RIG_CLIENTS)

# Parts of the daemon that unit tests and benchmarks use by themselves.
$(addprefix $(BUILD)/tests/daemon/verdicts/,trend_test alarm_test noisy_ramp_test): \
	$(call objects,$(wildcard daemon/verdicts/trend*.c daemon/verdicts/alarm*.c))
$(BUILD)/tests/daemon/solving/holdups_test: $(call objects,daemon/solving/holdups.c)
$(BUILD)/tests/protocol/store/log_test: $(call objects,daemon/storage/log_writer.c protocol/store/log_migration.c)

$(BUILD)/tests/bench/log_bench: $(call objects,tests/bench/log_bench.c daemon/storage/log_writer.c) \
		$(PROTOCOL) $(SOLVER)
	$(LINK) $(PROTOCOL_LIBS) $(SOLVER_LIBS)

# Writes a log of LOG_ROWS rows (5 GB, some minutes), times each kind of query, and deletes it.
LOG_ROWS ?= 10000000
.PHONY: bench-log
bench-log: $(BUILD)/tests/bench/log_bench
	$< $(BUILD) $(LOG_ROWS)

# A million small snapshots through the real solver, watching the daemon's memory.
SOAK_SNAPSHOTS ?= 1000000
.PHONY: soak
soak: all
	MARGIND_BUILD=$(BUILD) MARGIND_SOAK=$(SOAK_SNAPSHOTS) $(PYTHON) -m pytest -q -s \
		tests/system/test_soak.py
