# The shared libraries, make install, make uninstall and make deb.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
EXAMPLEDIR := $(DATADIR)/doc/margind/examples
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSTEM_WIDE := $(filter /usr /usr/local,$(PREFIX))
SYSCONFDIR ?= $(if $(SYSTEM_WIDE),/etc,$(PREFIX)/etc)

VERSION := $(shell sed -n 's/.*define MARGIND_VERSION "\(.*\)"/\1/p' protocol/wire.h)
# The sonames' number. It goes up in any release that changes a struct of the installed headers.
ABI := 1
LIBRARIES := margin margin-client
DESCRIPTION_margin := Ideal-MHD stability of a tokamak equilibrium
DESCRIPTION_margin-client := Send snapshots to margind and follow its verdicts
HEADERS_margin := solver/margin.h solver/plan.h solver/cluster.h solver/limit/limit.h \
	solver/reconstruction/reconstruction.h solver/reconstruction/simulation.h
HEADERS_margin-client := client/library/margin_client.h protocol/geqdsk.h
with_included = $(sort $(filter %.h,$(shell $(CC) $(LANGUAGE) -MM $(1))))

LINK_SHARED = $(LINK) -shared -Wl,-soname,$(@F).$(ABI),--gc-sections $(if $(SANITIZE),,-z defs)

# Any change of a header rebuilds the archives.
$(BUILD)/lib/lib%.ld: deploy/exports $(SOLVER) $(CLIENT)
	$< MARGIN_$(ABI) $(call with_included,$(HEADERS_$*)) >$@

$(BUILD)/lib/libmargin.so: $(BUILD)/lib/libmargin.ld $(SOLVER)
	$(LINK_SHARED) $(SOLVER_LIBS)

$(BUILD)/lib/libmargin-client.so: $(BUILD)/lib/libmargin-client.ld $(CLIENT) $(PROTOCOL) $(SOLVER)
	$(LINK_SHARED) $(CLIENT_LIBS) $(PROTOCOL_LIBS) -lm

$(BUILD)/man/margind.8.gz: $(BUILD)/bin/margind $(BUILD)/bin/marginctl deploy/write-manuals
	$(call making,MAN) deploy/write-manuals $(BUILD)/bin $(@D)

# One line of a recipe for each library.
define install_library
	install -Dm644 $(BUILD)/lib/lib$(1).so "$(DESTDIR)$(LIBDIR)/lib$(1).so.$(ABI)"
	ln -sf lib$(1).so.$(ABI) "$(DESTDIR)$(LIBDIR)/lib$(1).so"
	sed -e 's|@NAME@|$(1)|; s|@DESCRIPTION@|$(DESCRIPTION_$(1))|; s|@VERSION@|$(VERSION)|' \
		-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@LIBDIR@|$(LIBDIR)|' deploy/library.pc.in | \
		install -Dm644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/$(1).pc"

endef

# The programs look for a back end's module from their own folder, and libmargin.so from its.
MODULE_FOLDER = $(dir $(BINDIR:/=))lib/margind
define install_module
	install -Dm644 -t "$(DESTDIR)$(MODULE_FOLDER)" $(1)
	install -d "$(DESTDIR)$(LIBDIR)/margind"
	test "$(DESTDIR)$(LIBDIR)/margind" -ef "$(DESTDIR)$(MODULE_FOLDER)" || \
		ln -sfr "$(DESTDIR)$(MODULE_FOLDER)/$(notdir $(1))" "$(DESTDIR)$(LIBDIR)/margind"

endef

install_unit = sed -E -e 's,/usr/bin/(margind |marginctl),$(BINDIR)/\1,' \
	-e 's,/etc/margind/,$(SYSCONFDIR)/margind/,' $(1) | install -Dm644 /dev/stdin "$(DESTDIR)$(2)/$$(basename $(1))"

.PHONY: installable install uninstall deb lint-package
installable: all $(LIBRARIES:%=$(BUILD)/lib/lib%.so) $(BUILD)/man/margind.8.gz

install: installable
	install -Dt "$(DESTDIR)$(BINDIR)" $(BUILD)/bin/margind $(BUILD)/bin/marginctl
	$(foreach library,$(LIBRARIES),$(call install_library,$(library)))
	$(foreach module,$(MODULES),$(call install_module,$(module)))
	for header in $(call with_included,$(HEADERS_margin) $(HEADERS_margin-client)); do \
		install -Dm644 $$header "$(DESTDIR)$(INCLUDEDIR)/margin/$$header" || exit; done
	ln -sf solver/margin.h client/library/margin_client.h "$(DESTDIR)$(INCLUDEDIR)/margin"
	install -Dm644 -t "$(DESTDIR)$(DATADIR)/man/man1" $(BUILD)/man/*.1.gz
	install -Dm644 -t "$(DESTDIR)$(DATADIR)/man/man8" $(BUILD)/man/*.8.gz
	install -Dm644 deploy/completion.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/marginctl"
	ln -sf marginctl "$(DESTDIR)$(DATADIR)/bash-completion/completions/margind"
	find $(wildcard *.md docs deploy/*.rules.yml) -type f -exec install -Dm644 {} "$(DESTDIR)$(DATADIR)/doc/margind/{}" \;
	install -Dm644 -t "$(DESTDIR)$(EXAMPLEDIR)" client/examples/*.* deploy/margind.conf deploy/*.yml
	for unit in deploy/margind-*.*; do $(call install_unit,$$unit,$(EXAMPLEDIR)) || exit; done
	$(call install_unit,deploy/margind.service,$(UNITDIR))
	install -Dm644 deploy/margind.sysusers "$(DESTDIR)$(PREFIX)/lib/sysusers.d/margind.conf"
	test -e "$(DESTDIR)$(SYSCONFDIR)/margind/margind.conf" || \
		install -Dm644 -t "$(DESTDIR)$(SYSCONFDIR)/margind" deploy/margind.conf
ifeq ($(DESTDIR),)
ifneq ($(SYSTEM_WIDE),)
	ldconfig
	if command -v systemd-sysusers >/dev/null; then \
		systemd-sysusers $(PREFIX)/lib/sysusers.d/margind.conf; fi
	@echo "Try 'marginctl demo'. To run the service: systemctl enable --now margind"
endif
endif
	@echo "Installed under $(DESTDIR)$(PREFIX)"

# The configuration, the log and the user stay.
uninstall:
	cd "$(DESTDIR)$(BINDIR)" && rm -f margind marginctl
	cd "$(DESTDIR)$(LIBDIR)" && rm -f $(LIBRARIES:%=lib%.so*) $(LIBRARIES:%=pkgconfig/%.pc)
	cd "$(DESTDIR)$(DATADIR)" && rm -rf doc/margind man/man1/marginctl*.1.gz man/man8/margind.8.gz \
		bash-completion/completions/margind bash-completion/completions/marginctl
	for folder in "$(DESTDIR)$(MODULE_FOLDER)" "$(DESTDIR)$(LIBDIR)/margind"; do \
		rm -f "$$folder/cuda.so" "$$folder/mpi.so"; rmdir "$$folder" 2>/dev/null || true; done
	rm -rf "$(DESTDIR)$(INCLUDEDIR)/margin" "$(DESTDIR)$(UNITDIR)/margind.service" \
		"$(DESTDIR)$(PREFIX)/lib/sysusers.d/margind.conf"

lint-package: deb
	lintian --allow-root --display-level '>=error' --fail-on error $(BUILD)/margind_$(VERSION)_*.deb

deb: installable
	rm -rf $(BUILD)/deb
	$(MAKE) -s install DESTDIR=$(abspath $(BUILD)/deb) PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	deploy/build-deb $(BUILD)/deb $(VERSION) $(BUILD)
