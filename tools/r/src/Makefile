# binding/build, which the Python package shares, compiles everything. CRAN allows two cores.
all:
	CC="$(CC)" sh binding/build semimix.so "`sed -n 's/^Version: //p' ../DESCRIPTION`" native.c \
	    "$(R_INCLUDE_DIR)" 2

clean:
	rm -f semimix.so

.PHONY: all clean
