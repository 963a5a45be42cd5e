// A library for jobs.api. With -DPROGRAM, a program that uses it.
void job_start(void *job, void (*finished)(int, void *), void *context);

#ifdef PROGRAM
static void on_finished(int status, void *context) { *(int *)context = status; }

int main(void) {
    int status = 0;
    job_start(0, on_finished, &status);
    return status != 7;
}
#else
void job_start(void *job, void (*finished)(int, void *), void *context) { finished(7, context); }
#endif
