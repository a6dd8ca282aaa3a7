/* A stand-in for libnvidia-ml, for the real pynvml to load. As on many machines, the minor numbers are out of order. */
#include <stdio.h>
#include <string.h>

enum { SUCCESS, NOT_SUPPORTED = 3, NOT_FOUND = 6 };
struct card { const char *uuid, *name; unsigned minor, megabytes; };
static struct card cards[] = {{"GPU-aaaa", "NVIDIA H100", 2, 81559}, {"GPU-bbbb", "NVIDIA L4", 0, 23034}};
unsigned percent_busy[2];

int nvmlInitWithFlags(unsigned flags) { return SUCCESS; }
const char *nvmlErrorString(int code) { return "Stand-in error"; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return SUCCESS; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct card **card) { *card = cards + index; return SUCCESS; }
int nvmlDeviceGetHandleByUUID(const char *uuid, struct card **card) {
  for (*card = cards; *card < cards + 2; ++*card)
    if (!strcmp((*card)->uuid, uuid)) return SUCCESS;
  return NOT_FOUND;
}
int nvmlDeviceGetUUID(struct card *card, char *text, unsigned size) {
  snprintf(text, size, "%s", card->uuid);
  return SUCCESS;
}
int nvmlDeviceGetName(struct card *card, char *text, unsigned size) {
  snprintf(text, size, "%s", card->name);
  return SUCCESS;
}
int nvmlDeviceGetMinorNumber(struct card *card, unsigned *minor) { *minor = card->minor; return SUCCESS; }
int nvmlDeviceGetMemoryInfo(struct card *card, unsigned long long total_free_used[3]) {
  total_free_used[0] = (unsigned long long)card->megabytes << 20;
  total_free_used[2] = 1000ull << 20;
  total_free_used[1] = total_free_used[0] - total_free_used[2];
  return SUCCESS;
}
int nvmlDeviceGetUtilizationRates(struct card *card, unsigned gpu_memory[2]) {
  gpu_memory[0] = percent_busy[card - cards];
  gpu_memory[1] = 0;
  return SUCCESS;
}
int nvmlDeviceGetTemperature(struct card *card, unsigned sensor, unsigned *degrees) {
  *degrees = 61;
  return card == cards ? SUCCESS : NOT_SUPPORTED;
}
