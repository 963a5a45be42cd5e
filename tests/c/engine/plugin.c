// Links the library. While it is being loaded, it waits for a thread that starts another.
#include <pthread.h>

#include "engine.h"

static void *start(void *is_first) {
    pthread_t thread;
    if (is_first) pthread_create(&thread, NULL, start, NULL), pthread_join(thread, NULL);
    return NULL;
}

__attribute__((constructor)) static void load(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, start, &thread);
    pthread_join(thread, NULL);
}

void plugin_add(Engine engine) { engine_add(engine, 5); }
int plugin_sum(void) { return engine_sum(engine_new()); }
void plugin_negate(Engine engine) { engine_negate(engine); }
