# Installing, and the source tarball and the Debian package, which are left in $(BUILD).

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/pmt
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
FISHDIR ?= $(DATADIR)/fish/vendor_completions.d

DOCUMENTS = README.md CHANGELOG.md LICENSE $(wildcard $(addprefix Documentation/*.,md png c))
RELEASE = pmt-$(VERSION)

.PHONY: install uninstall dist deb test-package

# Runs the shell function `each MODE SOURCE TARGET` on every file that is installed.
define each_installed
	each 755 $(BUILD)/pmt "$(DESTDIR)$(BINDIR)/pmt"; \
	each 644 util/cmd/complete/pmt.bash "$(DESTDIR)$(BASHDIR)/pmt"; \
	each 644 util/cmd/complete/pmt.zsh "$(DESTDIR)$(ZSHDIR)/_pmt"; \
	each 644 util/cmd/complete/pmt.fish "$(DESTDIR)$(FISHDIR)/pmt.fish"; \
	for page in $(notdir $(MANUALS)); do \
		each 644 $(BUILD)/man/$$page "$(DESTDIR)$(MANDIR)/man$${page##*.}/$$page"; \
	done; \
	for page in $(DOCUMENTS); do each 644 $$page "$(DESTDIR)$(DOCDIR)/$$page"; done
endef

install: $(BUILD)/pmt $(MANUALS)
	set -e; each() { install -D -m "$$@"; }; $(each_installed)

uninstall:
	set -e; each() { rm -f "$$3"; }; $(each_installed)
	rmdir "$(DESTDIR)$(DOCDIR)/Documentation" "$(DESTDIR)$(DOCDIR)" 2>/dev/null || true

# In an unpacked tarball, every file has the time of the commit that it was made from.
ifneq ($(wildcard .git),)
LIST_RELEASE = git ls-files
RELEASE_TIME = git log -1 --format=%ct
else
LIST_RELEASE = find *.c LICENSE Makefile README.md CHANGELOG.md .ci .clang-* .gitignore \
	       Documentation arch debian tests util -name __pycache__ -prune -o ! -type d -print
RELEASE_TIME = stat -c %Y Makefile
endif

dist: $(BUILD)/$(RELEASE).tar.gz

$(BUILD)/$(RELEASE).tar.gz: FORCE
	$(call say,TAR)
	mkdir -p $(@D)
	$(LIST_RELEASE) >$@.list
	LC_ALL=C sort $@.list | tar --create --file=$@ --use-compress-program='gzip -9n' \
		--format=ustar --owner=0 --group=0 --numeric-owner --mode=go=rX,u+w \
		--mtime=@$${SOURCE_DATE_EPOCH:-$$($(RELEASE_TIME))} \
		--transform='s,^,$(RELEASE)/,S' --files-from=-
	rm $@.list

# Built from the tarball, so that Debian's tools leave nothing in this tree.
deb: $(BUILD)/$(RELEASE).tar.gz
	command -v dpkg-buildpackage >/dev/null && dpkg-checkbuilddeps || \
		{ echo "'.ci/deps install deb' installs what 'make deb' needs." >&2; exit 1; }
	test "$$(dpkg-parsechangelog -S Version)" = $(VERSION) || \
		{ echo "debian/changelog does not start with version $(VERSION)." >&2; exit 1; }
	rm -rf $(BUILD)/$(RELEASE) && tar -C $(BUILD) -xzf $<
	cd $(BUILD)/$(RELEASE) && unset MAKEFLAGS MAKELEVEL BUILD && \
		DEB_BUILD_OPTIONS="$${DEB_BUILD_OPTIONS-nocheck terse}" dpkg-buildpackage --no-sign
	rm -rf $(BUILD)/$(RELEASE)
	ls $(BUILD)/pmt_$(VERSION)_*.deb

test-package:
	$(PYTEST) -c tests/pytest.ini $(or $(TESTS),tests/package)
