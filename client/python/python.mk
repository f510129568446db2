# The Python package. `pip install .` makes python-library; the rest check it as a user has it.
PYTHON_LIBRARY := $(BUILD)/lib/libmargin-python.so
PYTHON_ENV := $(BUILD)/python/env
PYTHON_WHEELS := $(BUILD)/python/wheels

.PHONY: python-library test-python lint-python-package bench-python
python-library: $(PYTHON_LIBRARY)
BINDING_OBJECTS := $(call objects,$(call sources,client/python/binding))

# So that a change to an interface shows at once.
all: $(BINDING_OBJECTS)

$(PYTHON_LIBRARY): $(BINDING_OBJECTS) $(CLIENT) $(PROTOCOL) $(SOLVER) client/python/binding/binding.map
	$(LINK) -shared -Wl,--strip-debug,--no-undefined,--version-script,$(filter %.map,$^) \
		$(CLIENT_LIBS) $(PROTOCOL_LIBS) $(SOLVER_LIBS)

# A fresh environment whenever the package's needs change. Nothing of the system's is in it.
$(PYTHON_ENV)/ready: pyproject.toml | $(PYTHON_LIBRARY)
	$(call making,VENV) $(PYTHON) -m venv --clear $(@D)
	MARGIND_BUILD=$(BUILD) $(@D)/bin/pip install -q --no-compile '.[all,test]'
	touch $@

$(PYTHON_ENV)/installed: $(PYTHON_ENV)/ready $(PYTHON_LIBRARY) client/python/binding/binding.h \
		$(shell find client/python -name '*.py')
	$(call making,PIP) rm -rf $(PYTHON_WHEELS)
	MARGIND_BUILD=$(BUILD) $(@D)/bin/pip wheel -q --no-deps --no-build-isolation \
		-w $(PYTHON_WHEELS) .
	$(@D)/bin/pip install -q --no-deps --force-reinstall $(PYTHON_WHEELS)/*.whl
	touch $@

# After the system tests, which keep deadlines.
test-python: all $(PYTHON_ENV)/installed | $(if $(filter test,$(MAKECMDGOALS)),test-system)
	MARGIND_BUILD=$(BUILD) $(PYTHON_ENV)/bin/python -m pytest -q -rs tests/client/python

lint-python-package: $(PYTHON_ENV)/ready
	$(PYTHON_ENV)/bin/python -m mypy --config-file pyproject.toml client/python/margind \
		client/python/wheel_hook.py

bench-python: all $(PYTHON_ENV)/installed
	$(PYTHON_ENV)/bin/python tests/bench/python_bench.py

ifndef SANITIZE
test: test-python
endif
lint: lint-python-package
bench: bench-python
