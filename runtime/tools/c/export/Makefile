# `make run LIBRARY=PATH` builds the program against that copy of the library.
NAMES = @NAMES@
FOLDERS = $(subst :, ,$(LD_LIBRARY_PATH)) /usr/local/lib
installed = $(wildcard $(FOLDERS:%=%/$(1)) $(shell $(CC) -print-file-name=$(1)))
PLACES = @PLACES@
LIBRARY ?= $(abspath $(firstword $(wildcard $(PLACES)) $(foreach name,$(NAMES),$(call installed,$(name)))))

run: program
	./program

program: main.c support.c $(wildcard *.h)
	$(if $(LIBRARY),,$(error name the library, as in `make run LIBRARY=/usr/lib/libexample.so`))
	$(CC) $(CFLAGS) -fno-builtin -o $@ main.c support.c '$(LIBRARY)' -Wl,-rpath,"$$(dirname '$(LIBRARY)')"

.PHONY: run program
