#define PART_VERSION "1.0"
void part_reset(void);
