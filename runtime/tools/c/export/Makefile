# `make run LIBRARY=PATH` builds the program against another copy of the library.
LIBRARY ?= @LIBRARY@

run: program
	./program

program: main.c support.c $(wildcard *.h)
	$(if $(LIBRARY),,$(error name the library, as in `make run LIBRARY=/usr/lib/libexample.so`))
	$(CC) $(CFLAGS) -fno-builtin -o $@ main.c support.c '$(LIBRARY)' -Wl,-rpath,"$$(dirname '$(LIBRARY)')"

.PHONY: run program
