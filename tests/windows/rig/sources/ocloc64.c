/* Stands in for ocloc. It compiles nothing, and gives its arguments and the source's start as its log. */
#include <stdint.h>
#include <string.h>

static char text[4096], *outputs[] = {text}, *names[] = {"stdout.log"};
static uint64_t lengths[1];

__declspec(dllexport) int oclocInvoke(uint32_t count, const char **words, uint32_t source_count, const char **sources,
                                      const uint64_t *source_lengths, const char **source_names, uint32_t header_count,
                                      void *headers, void *header_lengths, void *header_names, uint32_t *output_count,
                                      char ***output, uint64_t **output_lengths, char ***output_names) {
  const int is_a_query = !strcmp(words[1], "query") || !strcmp(words[2], "query");
  /* From 2026.3 libsycl refuses an ocloc that names no version of OpenCL C. */
  strcpy(text, !strcmp(words[2], "CL_DEVICE_OPENCL_C_ALL_VERSIONS") ? "\"OpenCL C\":1.2.0 \"OpenCL C\":3.0.0" : "");
  for (uint32_t i = 0; i < count && !is_a_query; i++) strcat(strncat(text, words[i], 200), " ");
  if (source_count) strncat(text, sources[0], 200);
  lengths[0] = strlen(text);
  *output_count = 1, *output = outputs, *output_lengths = lengths, *output_names = names;
  return is_a_query ? 0 : -11;
}

__declspec(dllexport) int oclocFreeOutput(void) { return 0; }
