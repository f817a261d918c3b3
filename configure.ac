AC_INIT([semimix], [0.3.0])
AC_CONFIG_SRCDIR([lib/semimix/semimix.h])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_MACRO_DIRS([.aux/m4])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

m4_ifndef([LT_INIT], [m4_fatal([libtool is missing: install the package libtool])])
m4_ifndef([PKG_PREREQ], [m4_fatal([pkg-config is missing: install the package pkg-config])])

dnl SMX_MISSING(what, Debian package)
AC_DEFUN([SMX_MISSING], [AC_MSG_ERROR([$1 is missing. On Debian or Ubuntu: apt install $2])])

AS_IF([test -z "$CC$host_alias"], [CC=$($SHELL "$srcdir/tools/find-compiler") || AS_EXIT([1])])
AC_PROG_CC
$SHELL "$srcdir/tools/find-compiler" "$CC" >/dev/null || AS_EXIT([1])
AM_PROG_AR
LT_INIT([pic-only])
AC_SYS_LARGEFILE
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [SMX_MISSING([pkg-config], [pkg-config])])

# The x87's excess precision would spoil exact parsing, and constants of type double.
AS_CASE([$host_cpu], [x86_64], [x86_64=yes], [i?86], [CPU_CFLAGS="-msse2 -mfpmath=sse"])
AC_SUBST([CPU_CFLAGS])
AM_CONDITIONAL([X86_64], [test "$x86_64" = yes])

# What the library needs.
PKG_CHECK_MODULES([GSL], [gsl], [], [SMX_MISSING([GSL], [libgsl-dev])])
PKG_CHECK_MODULES([JANSSON], [jansson], [], [SMX_MISSING([Jansson], [libjansson-dev])])
PKG_CHECK_MODULES([ZLIB], [zlib], [], [SMX_MISSING([zlib], [zlib1g-dev])])
PKG_CHECK_MODULES([UTF8PROC], [libutf8proc], [], [SMX_MISSING([utf8proc], [libutf8proc-dev])])
AC_SUBST([DEPS_CFLAGS], ["$GSL_CFLAGS $JANSSON_CFLAGS $ZLIB_CFLAGS $UTF8PROC_CFLAGS"])
AC_SUBST([DEPS_LIBS], ["$GSL_LIBS $JANSSON_LIBS $ZLIB_LIBS $UTF8PROC_LIBS"])

# What only some targets need.
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check="no (apt install check)"])

AC_PATH_PROG([HELP2MAN], [help2man])
have_man=yes
AS_IF([test -z "$HELP2MAN"], [have_man="no (apt install help2man)"],
      [test "$cross_compiling" = yes], [have_man="no (cross-compiling)"])
AM_CONDITIONAL([HAVE_HELP2MAN], [test "$have_man" = yes])

# MPI. Its wrapper comes before pkg-config, as a cluster's modules choose an MPI by setting PATH.
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [do not build semimix-mpi])])
AC_ARG_VAR([MPICC], [MPI's compiler wrapper, which is only asked for its flags])
AC_ARG_VAR([MPI_CFLAGS], [C compiler flags for MPI, in place of those that are found])
AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, in place of those that are found])
mpi_flags() {
    AS_CASE([$][1],
            [given], [echo "$MPI_CFLAGS $MPI_LIBS"],
            [wrapper], [${MPICC:-mpicc} -show | tr -d '"' | sed 's/^[[^ ]]*//'],
            [$PKG_CONFIG --cflags --libs "$][1"])
}
have_mpi=no
AS_IF([test "$with_mpi" != no], [
    AC_MSG_CHECKING([for MPI])
    have_mpi="no (apt install libopenmpi-dev or libmpich-dev)"
    other_libs=$LIBS
    for source in given wrapper mpi-c ompi-c mpich impi mvapich2; do
        flags=$(mpi_flags $source 2>&AS_MESSAGE_LOG_FD)
        LIBS="$flags $other_libs"
        AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Finalize();]])],
                       [have_mpi=yes; break])
    done
    LIBS=$other_libs MPI_CFLAGS= MPI_LIBS=
    for flag in $flags; do
        AS_CASE([$flag], [-I* | -D*], [MPI_CFLAGS="$MPI_CFLAGS $flag"], [MPI_LIBS="$MPI_LIBS $flag"])
    done
    AC_MSG_RESULT([$have_mpi])])
AS_IF([test "$with_mpi" = yes && test "$have_mpi" != yes], [SMX_MISSING([MPI], [libopenmpi-dev])])
AC_PATH_PROG([MPIRUN], [mpirun], [mpirun])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])

AC_CHECK_PROG([have_gnuplot], [gnuplot], [yes], [not yet (apt install gnuplot-nox)])

AC_SUBST([completiondir], ['${datadir}/bash-completion/completions'])
PKG_INSTALLDIR

AC_CONFIG_FILES([Makefile lib/semimix.pc])
AC_OUTPUT

AC_MSG_NOTICE([optional parts:
  tests        $have_check
  man pages    $have_man
  semimix-mpi  $have_mpi
  plots        $have_gnuplot])
