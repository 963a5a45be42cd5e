// A library that shares its threads, its stack and its callbacks with the program.
typedef struct Engine *Engine;
typedef void (*Done)(int value, void *userdata);

Engine engine_new(void);
void engine_add(Engine engine, int amount);
int engine_sum(Engine engine);
void engine_add_in_parallel(Engine engine, int times);
void engine_fail(Engine engine, void *jump);
void engine_raise(Engine engine, int signal);
void engine_ask(Engine engine, Done done, void *userdata);
