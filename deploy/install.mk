# The shared libraries, make install, make uninstall and make deb.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSTEM_WIDE := $(filter /usr /usr/local,$(PREFIX))
SYSCONFDIR ?= $(if $(SYSTEM_WIDE),/etc,$(PREFIX)/etc)

VERSION := $(shell sed -n 's/.*define MARGIND_VERSION "\(.*\)"/\1/p' protocol/wire.h)
ABI := 0
LIBRARIES := margin margin-client
DESCRIPTION_margin := Ideal-MHD stability of a tokamak equilibrium
DESCRIPTION_margin-client := Send snapshots to margind and follow its verdicts
PUBLIC_HEADERS := solver/margin.h solver/plan.h solver/cluster.h solver/limit/limit.h \
	solver/reconstruction/reconstruction.h \
	solver/reconstruction/simulation.h client/library/margin_client.h protocol/geqdsk.h

LINK_SHARED = $(LINK) -shared -Wl,-soname,$(@F).$(ABI),--version-script,$(filter %.map,$^) \
	$(if $(SANITIZE),,-Wl$(comma)--no-undefined)
comma := ,

$(BUILD)/lib/libmargin.so: $(SOLVER_OBJECTS) deploy/libmargin.map
	$(LINK_SHARED) $(SOLVER_LIBS)

$(BUILD)/lib/libmargin-client.so: $(call objects,$(call sources,client/library) protocol/files/geqdsk.c) \
		$(PROTOCOL) $(SOLVER) deploy/libmargin-client.map
	$(LINK_SHARED) -Wl,--gc-sections $(CLIENT_LIBS) $(PROTOCOL_LIBS) -lm

$(BUILD)/man/margind.8.gz: $(BUILD)/bin/margind $(BUILD)/bin/marginctl deploy/write-manuals
	deploy/write-manuals $(BUILD)/bin $(@D)

# One line of a recipe for each library.
define install_library
	install -Dm644 $(BUILD)/lib/lib$(1).so "$(DESTDIR)$(LIBDIR)/lib$(1).so.$(VERSION)"
	ln -sf lib$(1).so.$(VERSION) "$(DESTDIR)$(LIBDIR)/lib$(1).so.$(ABI)"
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
define uninstall_module
	rm -f "$(DESTDIR)$(MODULE_FOLDER)/$(notdir $(1))" "$(DESTDIR)$(LIBDIR)/margind/$(notdir $(1))"
	rmdir "$(DESTDIR)$(MODULE_FOLDER)" "$(DESTDIR)$(LIBDIR)/margind" 2>/dev/null || true
endef

.PHONY: installable install uninstall deb
installable: all $(LIBRARIES:%=$(BUILD)/lib/lib%.so) $(BUILD)/man/margind.8.gz

install: installable
	install -Dt "$(DESTDIR)$(BINDIR)" $(BUILD)/bin/margind $(BUILD)/bin/marginctl
	$(foreach library,$(LIBRARIES),$(call install_library,$(library)))
	for header in $$($(CC) $(LANGUAGE) -MM $(PUBLIC_HEADERS) | grep -o '[^ ]*\.h' | sort -u); do \
		install -Dm644 $$header "$(DESTDIR)$(INCLUDEDIR)/margin/$$header" || exit; done
	ln -sf solver/margin.h client/library/margin_client.h "$(DESTDIR)$(INCLUDEDIR)/margin"
	install -Dm644 -t "$(DESTDIR)$(DATADIR)/man/man1" $(BUILD)/man/*.1.gz
	install -Dm644 -t "$(DESTDIR)$(DATADIR)/man/man8" $(BUILD)/man/*.8.gz
	install -Dm644 deploy/completion.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/marginctl"
	ln -sf marginctl "$(DESTDIR)$(DATADIR)/bash-completion/completions/margind"
	find $(wildcard *.md docs deploy/*.rules.yml) -type f -exec install -Dm644 {} "$(DESTDIR)$(DATADIR)/doc/margind/{}" \;
	install -Dm644 -t "$(DESTDIR)$(DATADIR)/doc/margind/examples" client/examples/*.* \
		deploy/margind.conf $(wildcard deploy/*.yml)
	sed 's|/usr/bin/|$(BINDIR)/|; s|/etc/margind/|$(SYSCONFDIR)/margind/|' deploy/margind.service | \
		install -Dm644 /dev/stdin "$(DESTDIR)$(UNITDIR)/margind.service"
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

# The configuration, the log and the user stay.
uninstall:
	cd "$(DESTDIR)$(BINDIR)" && rm -f margind marginctl
	cd "$(DESTDIR)$(LIBDIR)" && rm -f $(LIBRARIES:%=lib%.so*) $(LIBRARIES:%=pkgconfig/%.pc)
	cd "$(DESTDIR)$(DATADIR)" && rm -rf doc/margind man/man1/marginctl*.1.gz man/man8/margind.8.gz \
		bash-completion/completions/margind bash-completion/completions/marginctl
	rm -rf "$(DESTDIR)$(INCLUDEDIR)/margin" "$(DESTDIR)$(UNITDIR)/margind.service" \
		"$(DESTDIR)$(PREFIX)/lib/sysusers.d/margind.conf"

deb: installable
	rm -rf $(BUILD)/deb
	$(MAKE) -s install DESTDIR=$(abspath $(BUILD)/deb) PREFIX=/usr UNITDIR=/lib/systemd/system \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	deploy/build-deb $(BUILD)/deb $(VERSION) $(BUILD)
