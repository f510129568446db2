# The daemon with faults that tests can switch on, and the long runs.
RIGGED := $(BUILD)/bin/margind-rigged

$(RIGGED): $(BUILD)/obj/tests/system/rig/faults.o $(DAEMON_OBJECTS) $(PROTOCOL) $(SOLVER)
	$(LINK) -Wl,--wrap=margin_solve,--wrap=clock_gettime $(DAEMON_LIBS) $(PROTOCOL_LIBS) \
		$(SOLVER_LIBS)

test-system: $(RIGGED)

# A million small snapshots through the real solver, watching the daemon's memory.
SOAK_SNAPSHOTS ?= 1000000
.PHONY: soak
soak: all
	MARGIND_BUILD=$(BUILD) MARGIND_SOAK=$(SOAK_SNAPSHOTS) $(PYTHON) -m pytest -q -s \
		tests/system/test_soak.py
