# One Makefile for the whole tree; each folder lists its own files in a local.am.
ACLOCAL_AMFLAGS = -I .aux/m4
AM_CPPFLAGS = -D_GNU_SOURCE -DSMX_CHECK_STATUS -I$(srcdir)/lib $(DEPS_CFLAGS)
AM_CFLAGS = $(common_cflags) -Wall -Wextra -Wconversion $(CPU_CFLAGS)

# Programs take our static archive, which keeps start-up short and lets tests reach its inner parts.
AM_LDFLAGS = -static
semimix_libs = lib/libsemimix.la $(DEPS_LIBS)

bin_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES =
TESTS =
EXTRA_DIST = tools/find-compiler tools/quickstart
CLEANFILES =

pkgconfig_DATA = lib/semimix.pc

include lib/local.am
include lib/kernel/local.am
include tools/local.am
include tools/packages.am
include tests/local.am
include datasets/local.am
include doc/local.am
