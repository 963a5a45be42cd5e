// Opens a library by its path and calls one of its functions, as a scripting language does.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments) {
    void *library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    int (*function)(const int *) = dlsym(library, arguments[2]);
    const char *error = dlerror();
    printf("%d %s %d\n", function((int[]){1, 2, 3}), error ? error : "fine", !dlsym(library, "missing"));
}
