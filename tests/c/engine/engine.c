#include "engine.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

struct Engine { _Atomic int sum; };

Engine engine_new(void) { return calloc(1, sizeof(struct Engine)); }
void engine_add(Engine engine, int amount) { engine->sum += amount; }
int engine_sum(Engine engine) { return engine->sum; }
void engine_raise(Engine engine, int signal) { raise(signal); }
void engine_ask(Engine engine, Done done, void *userdata) { done(engine_sum(engine), userdata); }

void engine_add_in_parallel(Engine engine, int times) {
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < times; i++) engine_add(engine, 1000);
}

void engine_fail(Engine engine, void *jump) {
    engine_add(engine, 1000);
    longjmp(jump, 1);
}
