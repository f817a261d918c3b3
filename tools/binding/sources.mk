# Lists what a package compiles, from the lists and flags that Automake uses.
include lib/local.am

# A line for each source in $(1), followed by the flags $(2).
print_sources = $(foreach source,$(1),$(info $(strip $(source) $(2))))

# The kernels come first, as they take longest to compile.
x86_64:
	@: $(call print_sources,$(avx512_sources),$(avx512_cflags))
	@: $(call print_sources,$(avx2_sources),$(avx2_cflags))

portable:
	@: $(call print_sources,$(baseline_sources),$(kernel_cflags))
	@: $(call print_sources,$(filter %.c,$(lib_libsemimix_la_SOURCES)) $(wildcard *.c report/*.c))

flags:
	@: $(info $(common_cflags))

.PHONY: x86_64 portable flags
