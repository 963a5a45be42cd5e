// Prints what the dynamic linker tells a program that does not link the library.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static void *nothing(void *unused) { return NULL; }

static void show(const char *step, void *found) {
    const char *error = dlerror();
    printf("%s: %d, %s, ", step, found != NULL, error ? error : "fine");
    printf("%d\n", dlerror() != NULL);
}

int main(void) {
    show("default", dlsym(RTLD_DEFAULT, "engine_new"));
    show("next", dlsym(RTLD_NEXT, "engine_new"));
    show("program", dlsym(dlopen(NULL, RTLD_NOW), "engine_new"));

    pthread_t thread;
    void *missing = dlopen("missing.so", RTLD_NOW);
    pthread_create(&thread, NULL, nothing, NULL);
    pthread_join(thread, NULL);
    show("thread", missing);

    int (*sum)(void) = dlsym(dlopen("plugin.so", RTLD_NOW), "plugin_sum");
    missing = dlopen("missing.so", RTLD_NOW);
    sum();
    show("first calls", missing);
    show("still local", dlsym(RTLD_DEFAULT, "engine_new"));

    dlopen("missing.so", RTLD_NOW);
    show("erased", dlopen("libengine.so", RTLD_NOW | RTLD_GLOBAL));
    void *(*create)(void) = dlsym(RTLD_DEFAULT, "engine_new");
    show("global", create());
}
